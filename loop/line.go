package loop

import (
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/errand/errand/event"
)

// longestSecret is how far past a cut a text is read, so that no secret is cut in two.
const longestSecret = 4096

// Line returns untrusted text as one line of at most limit characters, a final
// "..." included, without secrets or anything that a terminal would obey.
func Line(text string, limit int, secrets *event.Secrets) string {
	// Taking out a control character can put a secret together, hence the second pass.
	return abridge(secrets.Redact(oneLine(secrets.Redact(text), limit+longestSecret)), limit)
}

var controlSequence = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\x1b\[[0-?]*[ -/]*[@-~]`)
})

func oneLine(text string, limit int) string {
	var b strings.Builder
	for word := range strings.FieldsSeq(text) {
		if strings.Contains(word, "\x1b") {
			word = controlSequence().ReplaceAllString(word, "")
		}
		if word = strings.Map(printable, word); word == "" {
			continue
		}
		if b.Len() > 0 {
			b.WriteByte(' ')
		}
		if b.WriteString(word); b.Len()/4 > limit {
			break
		}
	}
	return abridge(b.String(), limit)
}

// printable drops control characters, and those that reorder the text around them.
func printable(r rune) rune {
	if unicode.IsControl(r) || '\u202a' <= r && r <= '\u202e' || '\u2066' <= r && r <= '\u2069' {
		return -1
	}
	return r
}
