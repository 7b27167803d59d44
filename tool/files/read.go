package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/errand/errand/tool"
	"github.com/errand/errand/tool/internal/trust"
)

var errBinary = errors.New("is a binary file; only text can be used")

func (o Options) read(_ context.Context, f *file, args tool.Args) (any, error) {
	text, err := o.text(f)
	if err != nil {
		return nil, err
	}
	return lines(text, args.Int("start", 1), args.Int("end", math.MaxInt64))
}

// text returns all of a text file that holds no secrets.
func (o Options) text(f *file) (string, error) {
	guarded := !trust.Allowed(o.AllowSecrets, f.name)
	if guarded && f.hasSecretName() {
		return "", errSecret
	}
	data, err := o.contents(f)
	if err != nil {
		return "", err
	}
	if err := checkText(data); err != nil {
		return "", err
	}
	if !utf8.Valid(data) {
		return "", errors.New("is not UTF-8 text, so it cannot be read")
	}
	if guarded && trust.HoldsPrivateKey(data) {
		return "", errSecret
	}
	return string(data), nil
}

func (o Options) contents(f *file) ([]byte, error) {
	r, err := f.open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	info, err := r.Stat()
	if err != nil {
		return nil, err
	} else if info.Size() > o.MaxBytes {
		return nil, o.tooLarge(info.Size())
	}
	data, err := io.ReadAll(io.LimitReader(r, o.MaxBytes+1))
	if size := int64(len(data)); size > o.MaxBytes {
		return nil, o.tooLarge(size)
	}
	if f.stage != nil && err == nil {
		f.stage.Saw(f.name, info, data)
	}
	return data, err
}

func (o Options) tooLarge(size int64) error {
	return fmt.Errorf("is too large at %d bytes; the limit is %d (files.max_bytes in config)", size, o.MaxBytes)
}

// checkText refuses data that a string could not carry to another file unchanged.
func checkText(data []byte) error {
	switch {
	case isUTF16(data):
		return errors.New("is UTF-16 text; only UTF-8 text can be used")
	case bytes.IndexByte(data, 0) >= 0:
		return errBinary
	}
	return nil
}

func isUTF16(data []byte) bool {
	return bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff"))
}

// lines returns the lines from start to end, counted from 1, with their own line ends.
func lines(text string, start, end int64) (string, error) {
	switch {
	case start == 1 && end == math.MaxInt64:
		return text, nil
	case start < 1 || end < start:
		return "", errors.New("has no such lines; start counts from 1, and end is the last line wanted")
	}
	var part strings.Builder
	var count int64
	for line := range strings.Lines(text) {
		if count++; count > end {
			break
		}
		if count >= start {
			part.WriteString(line)
		}
	}
	if start > max(count, 1) {
		return "", fmt.Errorf("ends at line %d; use a smaller start", count)
	}
	return part.String(), nil
}
