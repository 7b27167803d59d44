package lua

import (
	"errors"
	"slices"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/errand/errand/interp"
	"github.com/errand/errand/tool"
)

// library makes the table errand. docs/plugins.md and errand.lua describe it.
func (s *state) library() *lua.LTable {
	module := func(functions map[string]lua.LGFunction) *lua.LTable {
		return s.l.SetFuncs(s.l.CreateTable(0, len(functions)), functions)
	}
	marker := func(mark *lua.LTable) lua.LGFunction {
		return func(l *lua.LState) int {
			t := l.OptTable(1, l.NewTable())
			if t.Metatable != lua.LNil && t.Metatable != s.list && t.Metatable != s.record {
				l.ArgError(1, "the mark would replace the table's metatable")
			}
			t.Metatable = mark
			return push(l, t)
		}
	}
	errand := module(map[string]lua.LGFunction{
		"tool": s.defineTool, "on": s.defineHook, "call": s.callTool, "log": s.log, "env": s.env,
		"list": marker(s.list), "record": marker(s.record), "time": now, "date": date,
	})
	errand.RawSetString("null", s.null)
	errand.RawSetString("config", s.value(s.config.Settings))
	errand.RawSetString("json", module(map[string]lua.LGFunction{"encode": s.encode, "decode": s.decode}))
	errand.RawSetString("csv", module(map[string]lua.LGFunction{"decode": s.decodeCSV}))
	errand.RawSetString("http", module(map[string]lua.LGFunction{
		"request": s.request(""), "get": s.request("GET"), "post": s.request("POST"),
	}))
	errand.RawSetString("store", module(map[string]lua.LGFunction{
		"get": s.get, "set": s.set, "delete": s.delete, "update": s.update, "keys": s.keys,
	}))
	return errand
}

func (s *state) log(l *lua.LState) int {
	words := make([]string, l.GetTop())
	for i := range words {
		words[i] = s.text(l.Get(i + 1))
	}
	s.host.Log(s.file.Name(), strings.Join(words, " "))
	return 0
}

func (s *state) env(l *lua.LState) int {
	name := l.CheckString(1)
	secret := slices.Contains(s.config.Secrets, name)
	if !secret && !slices.Contains(s.config.Env, name) {
		l.RaiseError("errand.env: %s is not granted; list it in env or secrets under [plugins.%s] in config", name, s.file.Name())
	}
	value := strings.TrimSpace(s.host.Getenv(name))
	if value == "" {
		return push(l, lua.LNil)
	}
	if secret {
		s.host.Secrets.Add(value)
	}
	return push(l, lua.LString(value))
}

func now(l *lua.LState) int { return push(l, lua.LNumber(time.Now().UnixMicro())/1e6) }

func date(l *lua.LState) int {
	at := time.Now()
	if l.Get(1) != lua.LNil {
		at = time.Unix(int64(l.CheckNumber(1)), 0)
	}
	return push(l, lua.LString(at.UTC().Format(time.RFC3339)))
}

func (s *state) encode(l *lua.LState) int {
	options := fieldsOf(l, l.OptTable(2, l.NewTable()), "errand.json.encode", "pretty")
	return push(l, lua.LString(s.json(l, options.what, l.Get(1), bool(field[lua.LBool](options, "pretty")))))
}

func (s *state) json(l *lua.LState, what string, v lua.LValue, pretty bool) string {
	data, err := s.export(v)
	must(l, what, err)
	text, err := tool.EncodeJSON(data, pretty)
	must(l, what, err)
	return text
}

func (s *state) decode(l *lua.LState) int {
	data, err := tool.DecodeJSON(l.CheckString(1))
	must(l, "errand.json.decode", err)
	return push(l, s.value(data))
}

// decodeCSV is Scheme's parse-csv, so that both languages read a file alike.
func (s *state) decodeCSV(l *lua.LState) int {
	options := fieldsOf(l, l.OptTable(2, l.NewTable()), "errand.csv.decode", "header", "separator", "skip")
	args := []interp.Value{
		interp.String(l.CheckString(1)),
		interp.Keyword("header"), interp.Bool(bool(field[lua.LBool](options, "header"))),
		interp.Keyword("skip"), interp.Int(int64(field[lua.LNumber](options, "skip"))),
	}
	if options.has("separator") {
		args = append(args, interp.Keyword("separator"), interp.String(options.text("separator")))
	}
	in := interp.New(interp.Options{})
	parse, _ := in.Lookup("parse-csv")
	rows, err := in.Call(l.Context(), parse, args...)
	if e, ok := errors.AsType[*interp.Error](err); ok {
		err = errors.New(strings.NewReplacer("parse-csv: ", "", "#:", "the option ").Replace(e.Message))
	}
	must(l, options.what, err)
	data, err := rows.Export()
	must(l, options.what, err)
	return push(l, s.value(data))
}
