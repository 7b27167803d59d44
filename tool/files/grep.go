package files

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"github.com/errand/errand/tool"
	"github.com/errand/errand/tool/files/internal/linematch"
	"github.com/errand/errand/tool/internal/trust"
)

// A match is a line that grep found.
type match struct {
	Path string `json:"path"`
	Line int64  `json:"line"`
	Text string `json:"text"`
}

var errTooMany = errors.New("too many matches")

// A search is one call of grep.
type search struct {
	Options
	pattern *linematch.Pattern
	// garbled, for a pattern that is not ASCII, finds what it might be in an unknown encoding.
	garbled  *linematch.Pattern
	dotEnv   string // the folded path in the workspace of the file that .env leads to
	scanners sync.Pool
	anyFile  atomic.Bool

	mu       sync.Mutex
	found    [][]match // by file
	tally    tally
	doubtful []string // files that might match if their encoding were known
}

// A tally is the size of a result.
type tally struct{ lines, bytes int64 }

func (o Options) exceededBy(t tally) bool { return t.lines > maxResults || t.bytes > o.MaxBytes }

func (o Options) grep(ctx context.Context, t tree, args tool.Args) (any, error) {
	pattern, ignoreCase := args.String("pattern"), args.Bool("ignore-case", false)
	s, err := o.newSearch(pattern, ignoreCase)
	// "main(" can only mean that text. It may also be a slip, so finding nothing is still an error.
	malformed, _ := errors.AsType[*syntax.Error](err)
	if malformed != nil {
		s, err = o.newSearch(regexp.QuoteMeta(pattern), ignoreCase)
	}
	if err != nil {
		return nil, fmt.Errorf("the pattern cannot be used: %w", err)
	}
	switch err := s.run(ctx, t, args.String("path")); {
	case errors.Is(err, errTooMany):
		return nil, fmt.Errorf("more than %d lines or %d bytes match; use a narrower pattern or path", maxResults, o.MaxBytes)
	case err != nil:
		return nil, err
	case len(s.doubtful) > 0 && (len(s.found) == 0 || strings.ContainsFunc(pattern, isASCIILetter)):
		// Without such letters a pattern fits any stray bytes, which is no reason to withhold matches.
		return nil, fmt.Errorf("%q is not UTF-8, so it may or may not match; write . for each character that is not ASCII, or give a path without it", slices.Min(s.doubtful))
	case malformed != nil && len(s.found) == 0:
		return nil, fmt.Errorf("the pattern is not an RE2 regex (%s), nor was it found as plain text; correct it", malformed.Code)
	}
	slices.SortFunc(s.found, func(a, b []match) int { return strings.Compare(a[0].Path, b[0].Path) })
	result := make([]any, 0, s.tally.lines)
	for _, matches := range s.found {
		for _, m := range matches {
			result = append(result, m)
		}
	}
	return result, nil
}

func (o Options) newSearch(pattern string, ignoreCase bool) (s *search, err error) {
	s = &search{Options: o}
	if s.pattern, err = linematch.Compile(pattern, ignoreCase); err != nil {
		return nil, err
	}
	if garbled := strings.Map(unknownUnlessASCII, pattern); garbled != pattern {
		s.garbled, _ = linematch.Compile(garbled, ignoreCase) // nil if that spoils a range
	}
	return s, nil
}

func isASCIILetter(r rune) bool { return r < utf8.RuneSelf && unicode.IsLetter(r) }

func unknownUnlessASCII(r rune) rune {
	if r < utf8.RuneSelf {
		return r
	}
	return utf8.RuneError
}

func (s *search) run(ctx context.Context, t tree, path string) error {
	files, err := t.selectFiles(path)
	if err != nil {
		return err
	}
	defer files.root.Close()
	if files.single() {
		return s.inNamedFile(ctx, files.file, path)
	}
	s.dotEnv = strings.TrimPrefix(trust.Fold(trust.DotEnv(files.workspace)), trust.Fold(withSlash(files.workspace)))
	err = files.walk(ctx, func(ctx context.Context, e entry) error {
		s.anyFile.Store(true)
		// What the folder is called counts too, if it was reached through a link such as .ssh.
		if files.alias != files.name && trust.SecretName(files.alias+"/"+e.name) && !trust.Allowed(s.AllowSecrets, e.path) {
			return nil
		}
		return s.inEntry(ctx, e)
	})
	if err == nil && files.glob != "" && !s.anyFile.Load() {
		return fmt.Errorf("%q matches no file that git does not ignore; give another path, or none", path)
	}
	return err
}

// inNamedFile refuses a secret or binary file, which a walk passes over.
func (s *search) inNamedFile(ctx context.Context, f *file, path string) error {
	switch err := s.inFile(ctx, f, f.name); {
	case err == nil:
		return ctx.Err()
	case errors.Is(err, errTooMany):
		return err
	default:
		return fmt.Errorf("%q %w", path, plain(err))
	}
}

func (s *search) inEntry(ctx context.Context, e entry) error {
	var err error
	if e.target != nil {
		err = s.inFile(ctx, e.target, e.path)
	} else {
		err = s.inRegular(ctx, e)
	}
	if _, ok := errors.AsType[unix.Errno](err); ok {
		return unreadable(e.path, err)
	}
	switch {
	case err == nil, errors.Is(err, errSecret), errors.Is(err, errBinary), errors.Is(err, errGone):
		return nil
	default:
		return fmt.Errorf("%q %w", e.path, err)
	}
}

func (s *search) inFile(ctx context.Context, f *file, path string) error {
	if f.hasSecretName() && !trust.Allowed(s.AllowSecrets, f.name) {
		return errSecret
	}
	r, err := f.open()
	if err != nil {
		return err
	}
	defer r.Close()
	return s.in(ctx, source{Reader: r, path: path, name: f.name})
}

func (s *search) inRegular(ctx context.Context, e entry) error {
	if (trust.SecretName(e.path) || trust.Fold(e.path) == s.dotEnv) && !trust.Allowed(s.AllowSecrets, e.path) {
		return errSecret
	}
	d, size, err := openFrom(e.folder, e.name, unix.S_IFREG)
	if err != nil {
		return err
	}
	defer d.close()
	return s.in(ctx, source{Reader: d, size: size, path: e.path, name: e.path})
}

// in adds the matches in one file to the result.
func (s *search) in(ctx context.Context, src source) error {
	sc, ok := s.scanners.Get().(*scanner)
	if !ok {
		sc = newScanner(ctx, s)
	}
	defer s.scanners.Put(sc)
	if err := sc.scan(src); err != nil || len(sc.matches) == 0 && !sc.doubtful {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if sc.doubtful {
		s.doubtful = append(s.doubtful, src.path)
	}
	if len(sc.matches) > 0 {
		s.found = append(s.found, sc.matches)
	}
	s.tally = tally{s.tally.lines + sc.tally.lines, s.tally.bytes + sc.tally.bytes}
	if s.exceededBy(s.tally) {
		return errTooMany
	}
	return nil
}
