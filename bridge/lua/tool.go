package lua

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/errand/errand/tool"
)

// A toolDefinition is one state's call of errand.tool.
type toolDefinition struct {
	*tool.Tool
	run      *lua.LFunction
	defaults map[string]any
	where    string // "file:line:"
}

var paramTypes = map[string]tool.Type{
	"": tool.Any, "any": tool.Any, "string": tool.String, "integer": tool.Integer, "number": tool.Number,
	"boolean": tool.Boolean, "list": tool.List, "array": tool.List, "record": tool.Record, "object": tool.Record,
}

// defineTool is errand.tool.
func (s *state) defineTool(l *lua.LState) int {
	s.checkLoading(l, "errand.tool")
	spec := fieldsOf(l, l.CheckTable(1), "errand.tool", "name", "description", "params", "effect", "timeout", "run")
	spec.require("name", "description", "run")
	p, index := s.plugin, len(s.tools)
	d := toolDefinition{run: field[*lua.LFunction](spec, "run"), defaults: map[string]any{}, where: strings.TrimSpace(l.Where(1)), Tool: &tool.Tool{
		Name:        checkName(l, spec.text("name")),
		Description: strings.Join(strings.Fields(spec.text("description")), " "),
		Timeout:     seconds(spec, "timeout"),
		Cooperative: !p.config.System, // only io can block past the deadline
		Run:         func(ctx context.Context, args tool.Args) (any, error) { return p.runTool(ctx, index, args) },
	}}
	if !p.config.System {
		d.Reach = tool.Services
	}
	switch effect := spec.text("effect"); effect {
	case "read":
		d.Effect = tool.Read
	case "write", "":
	default:
		l.RaiseError(`errand.tool: effect must be "read" or "write", not %q`, effect)
	}
	if params := field[*lua.LTable](spec, "params"); params != nil {
		params.ForEach(func(key, param lua.LValue) {
			if key.Type() != lua.LTNumber {
				l.RaiseError(`errand.tool: params must be a list, such as { {name = "text", type = "string"} }`)
			}
			s.addParam(l, &d, param)
		})
	}
	must(l, "errand.tool", d.Validate())
	s.tools = append(s.tools, d)
	return 0
}

func (s *state) checkLoading(l *lua.LState, what string) {
	if s.loaded {
		l.RaiseError("%s works only while the plugin loads", what)
	}
}

func checkName(l *lua.LState, name string) string {
	must(l, "errand.tool", tool.CheckName(name))
	return name
}

func seconds(f fields, name string) time.Duration {
	n := float64(field[lua.LNumber](f, name))
	if f.has(name) && (!(n > 0) || n > 86400) {
		f.l.RaiseError("%s: %s must be seconds, above 0 and up to a day", f.what, name)
	}
	return time.Duration(n * float64(time.Second))
}

func (s *state) addParam(l *lua.LState, d *toolDefinition, param lua.LValue) {
	table, ok := param.(*lua.LTable)
	if !ok {
		table = l.NewTable()
		table.RawSetString("name", param)
	}
	spec := fieldsOf(l, table, "errand.tool: a parameter", "name", "type", "optional", "required", "default", "description")
	spec.require("name")
	p := tool.Param{Name: checkName(l, spec.text("name"))}
	if p.Type, ok = paramTypes[spec.text("type")]; !ok {
		l.RaiseError("errand.tool: %s has the unknown type %q; use string, integer, number, boolean, list, record or any", p.Name, spec.text("type"))
	}
	p.Optional = bool(field[lua.LBool](spec, "optional")) || spec.has("default") || spec.has("required") && !bool(field[lua.LBool](spec, "required"))
	if spec.has("default") {
		value, err := s.export(table.RawGetString("default"))
		must(l, "errand.tool: the default of "+p.Name, err)
		// A default is checked and converted as an argument is.
		call := tool.Call{Tool: &tool.Tool{Params: []tool.Param{p}}}
		if call.Rewrite(map[string]any{p.Name: value}) != nil {
			l.RaiseError("errand.tool: the default of %s does not have the type %s", p.Name, spec.text("type"))
		}
		d.defaults[p.Name] = call.Args[p.Name]
	}
	if text := strings.Join(strings.Fields(spec.text("description")), " "); text != "" {
		d.Description += " " + p.Name + ": " + strings.TrimSuffix(text, ".") + "."
	}
	d.Params = append(d.Params, p)
}

func (p *plugin) runTool(ctx context.Context, index int, args tool.Args) (result any, _ error) {
	err := p.use(ctx, func(s *state) error {
		d, given := s.tools[index], map[string]any(args)
		if len(d.defaults) > 0 {
			given = maps.Clone(d.defaults)
			maps.Copy(given, args)
		}
		value, complaint, err := s.call(ctx, d.run, s.value(given))
		switch {
		case err != nil:
			return err
		case lua.LVIsFalse(value) && complaint != lua.LNil:
			return errors.New(s.text(complaint))
		case value == lua.LNil:
			result = tool.None
		default:
			if result, err = s.export(value); err != nil {
				return fmt.Errorf("%s in the result, %w", placeOf(d.run), err)
			}
		}
		return nil
	})
	return result, err
}

// placeOf returns where a function is defined, as "file:line:".
func placeOf(fn *lua.LFunction) string {
	if fn.IsG {
		return "plugin:"
	}
	return fmt.Sprintf("%s:%d:", fn.Proto.SourceName, fn.Proto.LineDefined)
}

// Arguments splits the table that errand.call was given, such as {"a.txt", start = 2}.
func Arguments(table any) (positional []any, named map[string]any, _ error) {
	switch table := table.(type) {
	case nil:
	case []any:
		positional = table
	case map[string]any:
		named = maps.Clone(table)
		for i := 1; ; i++ {
			value, ok := named[strconv.Itoa(i)]
			if !ok {
				break
			}
			delete(named, strconv.Itoa(i))
			positional = append(positional, value)
		}
	default:
		return nil, nil, errors.New(`give the arguments in a table, such as {"a.txt"} or {path = "a.txt"}`)
	}
	return positional, named, nil
}

// callTool is errand.call.
func (s *state) callTool(l *lua.LState) int {
	name := l.CheckString(1)
	if !s.loaded {
		l.RaiseError("errand.call works only inside a tool or a hook")
	}
	args, err := s.export(l.Get(2))
	must(l, "errand.call", err)
	positional, named, err := Arguments(args)
	must(l, "errand.call", err)
	result, err := s.host.Funnel.Call(l.Context(), name, positional, named)
	if err != nil {
		l.RaiseError("%v", err)
	}
	if t, ok := s.host.Funnel.Lookup(name); ok {
		return push(l, s.result(t, result))
	}
	return push(l, s.value(result)) // a reload has just removed it
}
