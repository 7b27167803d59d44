package lua

import (
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// fields reads a table of options, and raises a Lua error for a wrong one.
type fields struct {
	l     *lua.LState
	table *lua.LTable
	what  string // names the table in errors
}

// fieldsOf refuses a field that is not known, since a misspelt one would silently do nothing.
func fieldsOf(l *lua.LState, table *lua.LTable, what string, known ...string) fields {
	table.ForEach(func(key, _ lua.LValue) {
		if !slices.Contains(known, key.String()) {
			l.RaiseError("%s: unknown field %s; the fields are %s", what, key, strings.Join(known, ", "))
		}
	})
	return fields{l, table, what}
}

// field returns a field of the type T, or T's zero value if it is absent.
func field[T lua.LValue](f fields, name string) (value T) {
	v := f.table.RawGetString(name)
	value, ok := v.(T)
	if !ok && v != lua.LNil {
		f.l.RaiseError("%s: %s must be a %s, not a %s", f.what, name, value.Type(), v.Type())
	}
	return value
}

func (f fields) has(name string) bool    { return f.table.RawGetString(name) != lua.LNil }
func (f fields) text(name string) string { return string(field[lua.LString](f, name)) }

func (f fields) require(names ...string) {
	for _, name := range names {
		if !f.has(name) {
			f.l.RaiseError("%s: %s is missing", f.what, name)
		}
	}
}

// must raises a Go error in Lua.
func must(l *lua.LState, what string, err error) {
	if err != nil {
		l.RaiseError("%s: %v", what, err)
	}
}
