package memory

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// words splits text for the index, which stems them. A script that has no spaces gives each
// character and each pair. Nothing that FTS5 takes for syntax is left.
func words(text string) []string {
	text = norm.NFC.String(strings.ReplaceAll(strings.Map(fold, norm.NFKD.String(text)), "ß", "ss"))
	var all []string
	for field := range strings.FieldsFuncSeq(text, separates) {
		start, previous := 0, -1 // of the word being read, and of an unspaced character just before
		for i, r := range field {
			if !unspaced(r) {
				previous = -1
				continue
			}
			end := i + len(string(r))
			if start < i {
				all = append(all, field[start:i])
			}
			if previous >= 0 {
				all = append(all, field[previous:end])
			}
			all = append(all, field[i:end])
			start, previous = end, i
		}
		if start < len(field) {
			all = append(all, field[start:])
		}
	}
	return all
}

// fold drops the case and accents of decomposed text. Marks that spell, as in Hindi or Japanese, stay.
func fold(r rune) rune {
	switch r = unicode.ToLower(r); {
	case r >= 0x300 && r <= 0x36f, unicode.Is(unicode.Variation_Selector, r):
		return -1
	case r == 'ς':
		return 'σ'
	case r == 'ø':
		return 'o'
	case r == 'ł':
		return 'l'
	case r == 'đ':
		return 'd'
	case r == 'ı':
		return 'i'
	}
	return r
}

func separates(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M, unicode.So) }

// unspaced includes Korean, whose particles are joined to their words, and emoji.
func unspaced(r rune) bool {
	return r > unicode.MaxASCII && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana,
		unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.So))
}

// On a small shelf these are as rare as any word, so counting alone would take them for the subject.
const fillers = " a about an and any are as at be been but by can could did do does for from had has have he her his how i if in is" +
	" it its me my of on or our s she should so t that the their them there these they this those to was we were what when" +
	" where which who whom whose why with would you your "

// keywords returns the distinct words of a phrase, without fillers unless it has no others.
func keywords(phrase string) []string {
	all := slices.Compact(slices.Sorted(slices.Values(words(phrase))))
	telling := slices.DeleteFunc(slices.Clone(all), func(word string) bool { return strings.Contains(fillers, " "+word+" ") })
	if len(telling) == 0 {
		return all
	}
	return telling
}
