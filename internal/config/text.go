package config

import (
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text decodes a file that a person saved: UTF-8, or UTF-16 with a byte order mark, with either
// kind of line end. Bytes that are not valid become U+FFFD.
func Text(data []byte) string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data) // it replaces, and never fails
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}
