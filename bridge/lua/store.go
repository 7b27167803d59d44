package lua

import (
	"unicode/utf8"

	lua "github.com/yuin/gopher-lua"

	"github.com/errand/errand/internal/store"
)

const storeName = "errand.store"

func (s *state) values() store.Values { return s.host.Store.Values(s.file.Name()) }

// stored returns the text that stands for a value, which is empty for nil.
func (s *state) stored(L *lua.LState, v lua.LValue) string {
	if v == lua.LNil {
		return ""
	}
	data, err := s.export(v)
	must(L, storeName, err)
	if !isText(data) {
		L.RaiseError("%s: a string is not UTF-8 text, so it would not come back the same", storeName)
	}
	text, err := encodeJSON(data, false)
	must(L, storeName, err)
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
func (s *state) fetch(L *lua.LState, key string) (lua.LValue, string) {
	text, err := s.values().Get(L.Context(), key)
	if must(L, storeName, err); text == "" {
		return lua.LNil, ""
	}
	data, err := decodeJSON(text)
	must(L, storeName, err)
	return s.value(data), text
}

func (s *state) get(L *lua.LState) int {
	v, _ := s.fetch(L, L.CheckString(1))
	return push(L, v)
}

func (s *state) set(L *lua.LState) int {
	must(L, storeName, s.values().Set(L.Context(), L.CheckString(1), s.stored(L, L.Get(2))))
	return 0
}

func (s *state) delete(L *lua.LState) int {
	L.SetTop(1)
	return s.set(L)
}

// update tries again whenever another call, or another process, got there first.
func (s *state) update(L *lua.LState) int {
	key, change := L.CheckString(1), L.CheckFunction(2)
	for {
		old, oldText := s.fetch(L, key)
		L.SetTop(2)
		push(L, change, old)
		L.Call(1, 1)
		swapped, err := s.values().Swap(L.Context(), key, oldText, s.stored(L, L.Get(-1)))
		if must(L, storeName, err); swapped {
			return 1
		}
	}
}

func (s *state) keys(L *lua.LState) int {
	keys, err := s.values().Keys(L.Context(), L.OptString(1, ""))
	must(L, storeName, err)
	return push(L, s.value(append([]string{}, keys...)))
}
