package files

import (
	"context"
	"errors"
	"strings"

	"github.com/errand/errand/tool"
)

const byteOrderMark = "\ufeff"

func (o Options) edit(ctx context.Context, f *file, args tool.Args) error {
	text, err := o.text(f) // first, so that no other error tells what a secret file holds
	if err != nil {
		return err
	}
	body := strings.TrimPrefix(text, byteOrderMark)
	edited, err := replaceOnce(body, asMatched(args.String("old")), asMatched(args.String("new")))
	if err != nil {
		return err
	}
	return o.replace(ctx, f, text[:len(text)-len(body)]+edited)
}

// asMatched takes out of an argument what a model cannot see, and so may or may not have copied.
func asMatched(text string) string { return withLF(strings.TrimPrefix(text, byteOrderMark)) }

func withLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// replaceOnce replaces the one place where text has old. Both old and replacement have LF line ends.
func replaceOnce(text, old, replacement string) (string, error) {
	switch old {
	case "":
		return "", errors.New("was not changed: old is empty; give the text to replace, or use append-file")
	case replacement:
		return "", errors.New("was not changed: old and new are the same")
	}
	plain := withLF(text)
	start := strings.Index(plain, old)
	switch {
	case start < 0:
		return "", noMatch(plain, old, replacement)
	case strings.Contains(plain[start+1:], old):
		return "", severalMatches(plain, old)
	}
	end := start + len(old)

	// What the two have in common stays as it is, since a file may have both kinds of line end.
	for replacement != "" && start < end && plain[start] == replacement[0] {
		start, replacement = start+1, replacement[1:]
	}
	for replacement != "" && start < end && plain[end-1] == replacement[len(replacement)-1] {
		end, replacement = end-1, replacement[:len(replacement)-1]
	}
	start, end = offsetIn(text, start), offsetIn(text, end)
	return text[:start] + strings.ReplaceAll(replacement, "\n", lineEndAt(text, start)) + text[end:], nil
}

// offsetIn turns an offset in withLF(text) into one in text.
func offsetIn(text string, offset int) int {
	for i := 0; i < offset; i++ {
		if strings.HasPrefix(text[i:], "\r\n") {
			offset++
		}
	}
	return offset
}

// lineEndAt returns the end of the line at offset or, if that has none, of the one before it.
func lineEndAt(text string, offset int) string {
	end := strings.LastIndexByte(text, '\n')
	if i := strings.IndexByte(text[offset:], '\n'); i >= 0 {
		end = offset + i
	}
	if end > 0 && text[end-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}
