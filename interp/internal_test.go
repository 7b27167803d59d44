package interp

import (
	"strings"
	"testing"
)

// The prelude is compiled on demand, so a slip in it would show only in use.
func TestPreludeRefersOnlyToWhatExists(t *testing.T) {
	for name := range base().cells {
		c := base().ready(name)
		if c.value == undefined && c.syntax == nil {
			t.Errorf("%s has no value", name)
		}
		if c.value.is(kindClosure) {
			checkReferences(t, c, c.value.closure().fn)
		}
	}
}

func checkReferences(t *testing.T, owner *cell, fn *function) {
	t.Helper()
	for _, i := range fn.code {
		switch i.k.kind() {
		case kindCell:
			if used := i.k.cell(); used.value == undefined || used.trusted && !owner.trusted {
				t.Errorf("%s uses %s, which it must not", owner.name, used.name)
			}
		case kindCode:
			checkReferences(t, owner, as[function](i.k))
		case kindClosure:
			checkReferences(t, owner, i.k.closure().fn)
		}
	}
}

func TestStandardLibrariesAreComplete(t *testing.T) {
	for library, names := range standardLibraries {
		for name := range strings.FieldsSeq(names) {
			if base().cells[name] == nil {
				t.Errorf("%s exports %s, which does not exist", library, name)
			}
		}
	}
}
