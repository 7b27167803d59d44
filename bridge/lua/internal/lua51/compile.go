package lua51

import (
	"errors"
	"fmt"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/parse"

	"github.com/errand/errand/bridge/lua/internal/lua51/codegen"
)

var operators = &codegen.Runtime{
	Number:   parseNumber,
	Concat:   function(concat),
	Length:   function(lengthOperator),
	Modulo:   function(arithmetic("__mod", modulo)),
	Power:    function(arithmetic("__pow", power)),
	ForRange: function(forRange),
	Check:    function(checkLoop),
}

// Compile compiles the text of a file, less a byte order mark and a "#!" line.
// An error reads "name:line: ...". States may share the result.
func Compile(name, source string) (*lua.FunctionProto, error) {
	source = strings.TrimPrefix(source, "\uFEFF")
	if strings.HasPrefix(source, "#") {
		source = "-- " + source
	}
	return compile(name, source)
}

func compile(name, source string) (*lua.FunctionProto, error) {
	if len(source) > maxSource {
		return nil, fmt.Errorf("%s:1: chunk is larger than %d MiB", name, maxSource>>20)
	}
	chunk, err := parse.Parse(strings.NewReader(source), name)
	if err != nil {
		return nil, syntaxError(name, source, err)
	}
	return codegen.Generate(name, chunk, operators)
}

func syntaxError(name, source string, err error) error {
	fault, ok := errors.AsType[*parse.Error](err)
	if !ok {
		return fmt.Errorf("%s:1: %w", name, err)
	}
	line, token := fault.Pos.Line, fault.Token
	switch {
	case line == parse.EOF:
		line, token = strings.Count(source, "\n")+1, "<eof>"
	case fault.Pos.Column == 0 && line > 1: // the scanner has stepped over the line end that it objects to
		line--
	}
	return fmt.Errorf("%s:%d: %s near '%.60s'", name, line, fault.Message, token)
}

// mustCompile compiles the Lua that is part of this package.
func mustCompile(source string) *lua.FunctionProto {
	proto, err := compile(builtinChunk, source)
	if err != nil {
		panic(err)
	}
	return proto
}
