package lua

import (
	"unicode/utf8"

	lua "github.com/yuin/gopher-lua"

	"github.com/errand/errand/internal/store"
	"github.com/errand/errand/tool"
)

const storeName = "errand.store"

func (s *state) values() store.Values { return s.host.Store.Values(s.file.Name()) }

// stored returns the text that stands for a value, which is empty for nil.
func (s *state) stored(l *lua.LState, v lua.LValue) string {
	if v == lua.LNil {
		return ""
	}
	data, err := s.export(v)
	must(l, storeName, err)
	if !isText(data) {
		l.RaiseError("%s: a string is not UTF-8 text, so it would not come back the same", storeName)
	}
	text, err := tool.EncodeJSON(data, false)
	must(l, storeName, err)
	return text
}

func isText(data any) bool {
	valid := true
	switch data := data.(type) {
	case string:
		valid = utf8.ValidString(data)
	case []any:
		for _, item := range data {
			valid = valid && isText(item)
		}
	case map[string]any:
		for key, item := range data {
			valid = valid && isText(key) && isText(item)
		}
	}
	return valid
}

// fetch returns a key's value and its text.
func (s *state) fetch(l *lua.LState, key string) (lua.LValue, string) {
	text, err := s.values().Get(l.Context(), key)
	if must(l, storeName, err); text == "" {
		return lua.LNil, ""
	}
	data, err := tool.DecodeJSON(text)
	must(l, storeName, err)
	return s.value(data), text
}

func (s *state) get(l *lua.LState) int {
	v, _ := s.fetch(l, l.CheckString(1))
	return push(l, v)
}

func (s *state) set(l *lua.LState) int {
	must(l, storeName, s.values().Set(l.Context(), l.CheckString(1), s.stored(l, l.Get(2))))
	return 0
}

func (s *state) delete(l *lua.LState) int {
	l.SetTop(1)
	return s.set(l)
}

// update tries again whenever another call, or another process, got there first.
func (s *state) update(l *lua.LState) int {
	key, change := l.CheckString(1), l.CheckFunction(2)
	for {
		old, oldText := s.fetch(l, key)
		l.SetTop(2)
		push(l, change, old)
		if l.Call(1, lua.MultRet); l.GetTop() == 2 { // a forgotten return must not delete the value
			l.RaiseError("%s: the function must return the new value, or nil to delete it", storeName)
		}
		l.SetTop(3)
		swapped, err := s.values().Swap(l.Context(), key, oldText, s.stored(l, l.Get(-1)))
		if must(l, storeName, err); swapped {
			return 1
		}
	}
}

func (s *state) keys(l *lua.LState) int {
	keys, err := s.values().Keys(l.Context(), l.OptString(1, ""))
	must(l, storeName, err)
	return push(l, s.value(append([]string{}, keys...)))
}
