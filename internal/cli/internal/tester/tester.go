// Package tester is errand test: it runs users' tests of plugins and skills.
package tester

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/interp"
)

const testTimeout = 2 * time.Minute

// Run runs the test files at paths, with these plugins beside each file's own, and reports to out.
func Run(ctx context.Context, paths, plugins []string, out io.Writer) error {
	files, err := find(paths)
	if err != nil {
		return err
	}
	r := report{out: out}
	for _, path := range files {
		r.runFile(ctx, path, plugins)
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	fmt.Fprintf(out, "%d passed, %d failed\n", r.passed, r.failed)
	if r.failed > 0 {
		return &interp.ExitError{Code: 1}
	}
	return nil
}

func isTest(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	return strings.HasSuffix(name, "_test.lua") || strings.HasSuffix(name, "_test.scm")
}

func find(paths []string) (files []string, _ error) {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	for _, root := range paths {
		before := len(files)
		if info, err := os.Stat(root); err == nil && info.IsDir() {
			root += string(filepath.Separator) // so that a link to a folder is followed
		}
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case path == root && entry.IsDir():
			case entry.IsDir() && (entry.Name()[0] == '.' || entry.Name() == "node_modules"):
				return fs.SkipDir
			case !entry.IsDir() && isTest(path) && entry.Name()[0] != '.':
				files = append(files, path)
			}
			return nil
		})
		if err != nil {
			return nil, err
		} else if len(files) == before {
			return nil, fmt.Errorf("there is no *_test.lua or *_test.scm file at %s", filepath.Clean(root))
		}
	}
	return files, nil
}

type report struct {
	out            io.Writer
	passed, failed int
}

// runFile runs a file once to learn its tests, and again for each, so that none sees another's traces.
func (r *report) runFile(ctx context.Context, path string, plugins []string) {
	survey := &trial{path: path, plugins: plugins, wanted: -1}
	if err := survey.run(ctx); err != nil || len(survey.names) == 0 {
		r.add(path, survey, err) // a file without tests is one itself
		return
	}
	for i, name := range survey.names {
		t := &trial{path: path, plugins: plugins, wanted: i}
		t.stubs.variables = maps.Clone(survey.stubs.variables) // a plugin may read them as it loads
		err := t.run(ctx)
		if ctx.Err() != nil {
			return
		}
		if err == nil && !slices.Equal(t.names, survey.names) {
			err = errors.New("a test inside another, or one that the file names only at times, cannot be run")
		}
		r.add(path+": "+name, t, err)
	}
}

func (r *report) add(name string, t *trial, err error) {
	if err == nil {
		r.passed++
		fmt.Fprintln(r.out, "ok  ", name)
		return
	}
	r.failed++
	fmt.Fprintln(r.out, "FAIL", name)
	for line := range bytes.Lines(append([]byte(err.Error()+"\n"), t.printed()...)) {
		fmt.Fprintf(r.out, "     %s\n", bytes.TrimSuffix(line, []byte("\n")))
	}
}
