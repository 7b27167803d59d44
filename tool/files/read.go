package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/errand/errand/tool"
	"github.com/errand/errand/tool/internal/trust"
)

func (o Options) read(_ context.Context, f *file, args tool.Args) (any, error) {
	guarded := !trust.Allowed(o.AllowSecrets, f.name)
	if guarded && f.hasSecretName() {
		return nil, errSecret
	}
	data, err := o.contents(f)
	if err != nil {
		return nil, err
	}
	if err := checkText(data); err != nil {
		return nil, err
	}
	if !utf8.Valid(data) {
		return nil, errors.New("is not UTF-8 text, so it cannot be read")
	}
	if guarded && trust.HoldsPrivateKey(data) {
		return nil, errSecret
	}
	return lines(string(data), args.Int("start", 1), args.Int("end", math.MaxInt64))
}

func (o Options) contents(f *file) ([]byte, error) {
	info, err := f.stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > o.MaxBytes {
		return nil, o.tooLarge(info.Size())
	}
	// O_NONBLOCK, in case it has just been replaced by a pipe.
	r, err := f.root.OpenFile(f.name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	data, err := io.ReadAll(io.LimitReader(r, o.MaxBytes+1))
	if size := int64(len(data)); size > o.MaxBytes {
		return nil, o.tooLarge(size)
	}
	return data, err
}

func (o Options) tooLarge(size int64) error {
	return fmt.Errorf("is too large at %d bytes; the limit is %d (files.max_bytes in config)", size, o.MaxBytes)
}

// checkText refuses data that a string could not carry to another file unchanged.
func checkText(data []byte) error {
	switch {
	case bytes.HasPrefix(data, []byte("\xff\xfe")), bytes.HasPrefix(data, []byte("\xfe\xff")):
		return errors.New("is UTF-16 text; only UTF-8 text can be used")
	case bytes.IndexByte(data, 0) >= 0:
		return errors.New("is a binary file; only text can be used")
	}
	return nil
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
