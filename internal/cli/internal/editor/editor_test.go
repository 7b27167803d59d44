package editor

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
)

func TestPasteSplitAcrossReads(t *testing.T) {
	keys := "\x1b[A\t" + pasteStart + "a\t\x03\x1bé\r\nb" + pasteEnd + "\r"
	got, err := io.ReadAll(&pasteFilter{from: iotest.OneByteReader(strings.NewReader(keys))})
	if want := "\x1b[A\ta" + string(tabMark) + "é" + string(moreMark) + "\rb\r"; err != nil || string(got) != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func add(t *testing.T, h History, entry string) {
	if err := h.Add(entry); err != nil {
		t.Error(err)
	}
}

func TestHistoryMendsItsFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "history")
	if err := os.WriteFile(path, []byte("\"old\"\n\"cut sh"), 0o644); err != nil {
		t.Fatal(err)
	}
	add(t, History(path), "(a ; b\n\t\"c\")")
	add(t, History(path), strings.Repeat("x", maxEntryBytes))
	if got, err := History(path).Entries(); err != nil || !slices.Equal(got, []string{"old", "(a ; b\n\t\"c\")"}) {
		t.Errorf("got %q, %v", got, err)
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file is not private: %v, %v", info, err)
	}
}

func TestSharedHistoryIsBounded(t *testing.T) {
	h := History(filepath.Join(t.TempDir(), "history"))
	filler := strings.Repeat("x", maxFileBytes/50)
	var writers sync.WaitGroup
	for writer := range 4 {
		writers.Go(func() {
			for i := range 30 {
				add(t, h, fmt.Sprint(writer, i, filler))
			}
		})
	}
	writers.Wait()
	entries, err := h.Entries()
	data, _ := os.ReadFile(string(h))
	if err != nil || len(data) > maxFileBytes || len(entries) < 20 || len(entries) != strings.Count(string(data), "\n") {
		t.Fatalf("%d entries in %d bytes, %v", len(entries), len(data), err)
	}
	if !strings.HasSuffix(entries[len(entries)-1], " 29"+filler) {
		t.Error("the newest entry is lost")
	}
}
