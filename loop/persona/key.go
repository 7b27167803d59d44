package persona

import (
	"net/url"
	"slices"
	"strings"
	"unicode"
)

// holdsKey reports whether a field of a persona file has key material in it, at any depth.
func holdsKey(name string, value any) bool {
	switch value := value.(type) {
	case string:
		_, variable := headerVariable(value)
		return value != "" && variable == "" && namesKey(name) || name == "base_url" && hasCredentials(value) || mentionsKey(value)
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return holdsKey(name, item) })
	case map[string]any:
		for name, item := range value {
			if holdsKey(name, item) {
				return true
			}
		}
	}
	return false
}

func namesKey(name string) bool {
	name = squash(name)
	return name == "key" || name == "token" || slices.ContainsFunc(
		[]string{"apikey", "secret", "secretkey", "password", "authorization", "accesstoken", "authtoken", "apitoken"},
		func(ending string) bool { return strings.HasSuffix(name, ending) })
}

func hasCredentials(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	for name := range u.Query() {
		if namesKey(name) {
			return true
		}
	}
	return u.User != nil
}

// mentionsKey looks for a word with the shape of the well-known providers' keys.
func mentionsKey(text string) bool {
	const minKeyLength = 24
	separator := func(r rune) bool { return r != '-' && r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for word := range strings.FieldsFuncSeq(text, separator) {
		if len(word) < minKeyLength || !strings.ContainsAny(word, "0123456789") {
			continue
		}
		for _, prefix := range []string{"sk-", "gsk_", "fw_", "hf_", "AIza"} {
			if strings.HasPrefix(word, prefix) {
				return true
			}
		}
	}
	return false
}
