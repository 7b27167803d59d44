package linematch_test

import (
	"context"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/errand/errand/tool/files/internal/linematch"
)

func join(random *rand.Rand, pieces []string, most int) string {
	var b strings.Builder
	for range random.IntN(most + 1) {
		b.WriteString(pieces[random.IntN(len(pieces))])
	}
	return b.String()
}

// agree checks the lines found, and their offsets, against package regexp.
func agree(t *testing.T, expression string, ignoreCase bool, text string) {
	t.Helper()
	pattern, err := linematch.Compile(expression, ignoreCase)
	reference, referenceErr := regexp.Compile(expression)
	if (err == nil) != (referenceErr == nil) {
		t.Fatalf("%q: got %v, want %v", expression, err, referenceErr)
	}
	if err != nil {
		return
	}
	if ignoreCase {
		reference = regexp.MustCompile("(?i)" + expression)
	}
	type found struct {
		offset int
		line   string
	}
	var got, want []found
	offset := 0
	for whole := range strings.Lines(text) {
		if line := strings.TrimSuffix(strings.TrimSuffix(whole, "\n"), "\r"); reference.MatchString(line) {
			want = append(want, found{offset, line})
		}
		offset += len(whole)
	}
	for offset, line := range pattern.Matcher(t.Context()).Lines([]byte(text)) {
		got = append(got, found{offset, string(line)})
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%q (ignoring case: %v) in %q:\ngot  %v\nwant %v", expression, ignoreCase, text, got, want)
	}
}

func TestFindsWhatRegexpFinds(t *testing.T) {
	syntax := strings.Fields(`a a b ab A k s z 1 _ é É . .* * + ? {2} {0,2} | ( ) (a|b) (ab|z1) (?:b_|é|Ak) | (?:ab) (?i) (?-i) (?m) (?s)
		^ $ \A \z \b \B \w \W \s \d \r \pL [ab] [^a] [Zz] \x{FFFD} \x{212A} [^\x00-\x{10FFFF}]`)
	letters := []string{"a", "a", "b", "ab", "A", "B", "k", "K", "\u212a", "s", "\u017f", "z", "Z", "1", "_", " ", "é", "É", "\xe9", "\ufffd", "\r", "\n", "\n", "\r\n"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		agree(t, join(random, syntax, 5), random.IntN(3) == 0, join(random, letters, 60))
	}
}

func TestANeedleIsFoundAcrossWindows(t *testing.T) {
	for padding := 2030; padding < 2060; padding++ {
		agree(t, "maze", true, strings.Repeat(".", padding)+"MAZE\nmaze\nmaZe")
	}
}

func TestMoreStatesThanAreRemembered(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var text strings.Builder
	for range 1000 {
		text.WriteString(join(random, []string{"a", "b"}, 80) + "\n")
	}
	agree(t, "a[ab]{16}$", false, text.String())
}

func TestACancelledMatcherWorksNoMore(t *testing.T) {
	pattern, err := linematch.Compile("a.*b", false)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, line := range pattern.Matcher(ctx).Lines([]byte("ab")) {
		t.Errorf("found %q", line)
	}
}
