package reply_test

import "testing"

// These are from SmolLM2 360M and 1.7B, in the evaluation.
func TestRealReplies(t *testing.T) {
	check(t, [][2]string{
		{`(emit answer "Quentin scored 100% in the course called quartz.")`, `(emit "Quentin scored 100% in the course called quartz.")`},
		{`(emit answer 7241)`, `(emit 7241)`},
		{`(let ((answer 1)) (emit answer 2))`, `(let ((answer 1)) (emit answer 2))`},
		{`emit "Simon"`, `(emit "Simon")`},
		{`(emit "pepper.toml"))`, `(emit "pepper.toml")`},
		{`(emit "cabin-of "ivory")`, `(emit "cabin-of \"ivory")`},
		{`(grep "birch" *.txt)`, `(grep "birch" "*.txt")`},
		{"TOOLS:\n(read-file \"README.txt\")", `(read-file "README.txt")`},
		{"(read-file \"port.txt\")\nSecond reply, once you have seen the result:\n(emit \"Ship 1\")", `(read-file "port.txt") (emit "Ship 1")`},
		{"read-file \"a.toml\" returned:\ncurrent = \"anchor.toml\"", ""},
		{"LAST_RESULTS:\nread-file \"settings.toml\" returned:\nprevious = \"cherry.toml\"\n\n(emit \"settings.toml\")", ""},
	})
}
