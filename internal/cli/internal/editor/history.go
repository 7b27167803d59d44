package editor

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

const (
	maxEntries    = 1000 // that are recalled
	maxEntryBytes = 64 << 10
	maxFileBytes  = 1 << 20
)

// A History is the path of a file with one quoted entry a line. Several processes may share it.
type History string

// Entries returns the newest entries, oldest first. It skips lines that are damaged.
func (h History) Entries() (entries []string, err error) {
	err = h.locked(func(_ *os.File, data []byte) error {
		for line := range strings.Lines(string(data)) {
			if entry, err := strconv.Unquote(strings.TrimSpace(line)); err == nil {
				entries = append(entries, entry)
			}
		}
		return nil
	})
	return entries[max(0, len(entries)-maxEntries):], err
}

// Add appends an entry, unless it is huge. A full file loses its older half.
func (h History) Add(entry string) error {
	line := []byte(strconv.Quote(entry) + "\n")
	if len(line) > maxEntryBytes {
		return nil
	}
	return h.locked(func(file *os.File, data []byte) error {
		if len(data) > 0 && data[len(data)-1] != '\n' {
			line = append([]byte("\n"), line...)
		}
		if len(data)+len(line) > maxFileBytes {
			_, newer, _ := bytes.Cut(data[len(data)-maxFileBytes/2:], []byte("\n"))
			line = append(newer, line...)
			if err := file.Truncate(0); err != nil {
				return err
			}
		}
		_, err := file.Write(line)
		return err
	})
}

// locked gives use the file and its content, while no other process has them.
func (h History) locked(use func(*os.File, []byte) error) (err error) {
	if err := os.MkdirAll(filepath.Dir(string(h)), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(string(h), os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if err := errors.Join(file.Chmod(0o600), syscall.Flock(int(file.Fd()), syscall.LOCK_EX)); err != nil {
		return err
	}
	data, err := io.ReadAll(file)
	if err != nil {
		return err
	}
	return use(file, data)
}
