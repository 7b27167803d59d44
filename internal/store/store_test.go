package store_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/errand/errand/internal/store"
)

func open(t *testing.T, dir string) *store.Store {
	t.Helper()
	s := store.New(dir)
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

func TestValuesLastAndStayPrivate(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "odd ?#% name")
	first := open(t, dir)
	if _, err := os.Stat(dir); err == nil {
		t.Error("the folder was made before first use")
	}
	for _, entry := range [][2]string{{"a/é", "1"}, {"a/b", "2"}, {"b", "3"}, {"a/gone", "4"}, {"a/gone", ""}} {
		if err := first.Values("mine").Set(t.Context(), entry[0], entry[1]); err != nil {
			t.Fatal(err)
		}
	}
	second := open(t, dir)
	if keys, err := second.Values("mine").Keys(t.Context(), "a/"); !slices.Equal(keys, []string{"a/b", "a/é"}) {
		t.Errorf("got %q, %v", keys, err)
	}
	if text, err := second.Values("other").Get(t.Context(), "b"); text != "" || err != nil {
		t.Errorf("another plugin got %q, %v", text, err)
	}
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		if info, _ := file.Info(); info.Mode().Perm() != 0o600 {
			t.Errorf("%s has mode %v", file.Name(), info.Mode())
		}
	}
}

func TestSwapsFromSeveralStoresLoseNothing(t *testing.T) {
	dir := t.TempDir()
	var wg sync.WaitGroup
	for range 4 {
		values := open(t, dir).Values("p")
		wg.Go(func() {
			for done := 0; done < 25; {
				old, err := values.Get(t.Context(), "n")
				n, _ := strconv.Atoi(old)
				swapped, swapErr := values.Swap(t.Context(), "n", old, strconv.Itoa(n+1))
				if err != nil || swapErr != nil {
					t.Error(err, swapErr)
					return
				} else if swapped {
					done++
				}
			}
		})
	}
	wg.Wait()
	if text, err := open(t, dir).Values("p").Get(t.Context(), "n"); text != "100" {
		t.Errorf("got %q, %v", text, err)
	}
}

// written makes a store as another version of errand would have.
func written(t *testing.T, statements string) *store.Store {
	t.Helper()
	dir := t.TempDir()
	db, err := sql.Open("sqlite", filepath.Join(dir, "errand.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := db.ExecContext(t.Context(), statements); err != nil {
		t.Fatal(err)
	}
	return open(t, dir)
}

func TestVersions(t *testing.T) {
	first := written(t, `PRAGMA user_version = 1;
		CREATE TABLE plugin_values (plugin TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (plugin, key)) WITHOUT ROWID;
		INSERT INTO plugin_values VALUES ('p', 'k', '[1]')`)
	if text, err := first.Values("p").Get(t.Context(), "k"); text != "[1]" {
		t.Errorf("version 1: got %q, %v", text, err)
	}
	if _, err := written(t, `PRAGMA user_version = 999`).Values("p").Get(t.Context(), "k"); err == nil || !strings.Contains(err.Error(), "a newer errand") {
		t.Errorf("a later version: got %v", err)
	}
}
