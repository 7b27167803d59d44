package config

import (
	"bytes"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text decodes a file that a person saved: UTF-8, or UTF-16 with a byte order mark, with any
// kind of line end. Bytes that are not valid become U+FFFD.
func Text(data []byte) string {
	text, _, _ := transform.Bytes(decoder(), data) // it replaces, and never fails
	if !bytes.Contains(text, []byte("\n")) {
		return strings.ReplaceAll(string(text), "\r", "\n")
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

// Decoded reads the encodings that [Text] does.
func Decoded(r io.Reader) io.Reader { return transform.NewReader(r, decoder()) }

func decoder() transform.Transformer { return unicode.BOMOverride(unicode.UTF8.NewDecoder()) }
