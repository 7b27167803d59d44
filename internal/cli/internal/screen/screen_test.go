package screen

import "testing"

func TestText(t *testing.T) {
	clip := func(text string) string {
		text, _ = Clip(text, 4, 2)
		return text
	}
	for _, test := range []struct{ got, want string }{
		{Visible("é\t\n\r\x9b\u009b\u2066"), "é\t\n" + `\xd;\x9b;\x9b;\x2066;`},
		{clip("abcd\nefgh"), "abcd\nefgh"},
		{clip("a\nb\nc"), "a\nb"},
		{clip("日本語日本語"), "日本語日"},
		{Table([]string{"a", "bb", "c"}, 8, 2), "a   bb\nc"},
		{Table([]string{"a", "bb", "c"}, 8, 1), "a   bb\nand 1 more"},
	} {
		if test.got != test.want {
			t.Errorf("got %q, want %q", test.got, test.want)
		}
	}
}
