package errand_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/errand/errand"
	"github.com/errand/errand/internal/scripted"
)

func saying(t *testing.T, texts ...string) *scripted.Endpoint {
	replies := make([]scripted.Reply, len(texts))
	for i, text := range texts {
		replies[i] = scripted.Say(text)
	}
	return scripted.Serve(t, replies...)
}

func raw(t *testing.T, text string) (reply scripted.Reply) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &reply); err != nil {
		t.Fatal(err)
	}
	return reply
}

// written evaluates source, and returns what write prints of its value.
func written(t *testing.T, host *errand.Host, source string) string {
	t.Helper()
	value, err := host.Eval(t.Context(), "test", source)
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	return value.String()
}

func lastPrompt(e *scripted.Endpoint) string {
	requests := e.Requests()
	return requests[len(requests)-1].Prompt()
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if absent, ok := strings.CutPrefix(part, "NOT "); ok == strings.Contains(text, absent) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

const ticket = `"{\"type\": \"object\", \"properties\": {\"team\": {\"enum\": [\"web\", \"db\"]}, \"n\": {\"type\": \"integer\"}}, \"required\": [\"team\"]}"`

func TestAskReturnsTheWholeValue(t *testing.T) {
	const object = `(json->string (ask "g" #:returns ` + ticket + `))`
	for _, c := range []struct{ reply, source, want string }{
		{`(emit '(a 1/3 #(x "y") (k . v)))`, `(ask "g")`, `(a 1/3 #(x "y") (k . v))`},
		{`(emit (string-append "a\n" (make-string 5000 #\b)))`, `(string-length (ask "g"))`, "5002"},
		{`(emit #f)`, `(ask "g")`, "#f"},
		{`(emit {"team": "web", "n": 2})`, object, `"{\"team\":\"web\",\"n\":2}"`},
		{`(emit "{\"team\": \"web\"}")`, object, `"{\"team\":\"web\"}"`},
		{`(emit "{"team": "web"}")`, object, `"{\"team\":\"web\"}"`},
		{"```json\n{\"team\": \"db\"}\n```", object, `"{\"team\":\"db\"}"`},
		{`(emit '((team . "db")))`, `(hash-table-ref (ask "g" #:returns ` + ticket + `) "team")`, `"db"`},
		{`(emit ["a", "b"])`, `(ask "g" #:returns '((type . "array")))`, `("a" "b")`},
		{`(emit "42")`, `(ask "g" #:returns '((type . "integer")))`, "42"},
		{`(emit "42")`, `(ask "g" #:returns '((type . "string")))`, `"42"`},
		{`(emit (expt 10 30))`, `(ask "g" #:returns '((type . "integer")))`, "1" + strings.Repeat("0", 30)},
		{`(emit "42")`, `(ask "g" #:returns even?)`, "42"},
	} {
		if got := written(t, newHost(t, saying(t, c.reply), errand.Options{}), c.source); got != c.want {
			t.Errorf("%s after %s: got %s, want %s", c.source, c.reply, got, c.want)
		}
	}
}

func TestAnInvalidAnswerGoesBack(t *testing.T) {
	endpoint := saying(t, `(emit {"team": "ops"})`, `(emit {"team": "db"})`, `(emit 3)`, `(emit 4)`)
	host := newHost(t, endpoint, errand.Options{})
	if got := written(t, host, `(hash-table-ref (ask "g" #:returns `+ticket+`) "team")`); got != `"db"` {
		t.Error(got)
	}
	wantAll(t, endpoint.Requests()[0].Prompt(), `"enum":["web","db"]`)
	wantAll(t, lastPrompt(endpoint), "Your answer was refused: /properties/team", "ops")
	if got := written(t, host, `(ask "g" #:returns (lambda (n) "An even number." (or (even? n) (error "it is odd:" n))))`); got != "4" {
		t.Error(got)
	}
	wantAll(t, lastPrompt(endpoint), "An even number.", "refused: it is odd: 3")
}

func TestAskRaisesWithAKind(t *testing.T) {
	for _, c := range []struct {
		reply, call, kind string
		options           errand.Options
	}{
		{reply: `"x"`, call: `#:persona "nobody"`, kind: "config"},
		{reply: `"x"`, call: `#:retruns 1`, kind: "config"},
		{reply: `"x"`, call: `#:returns "{\"team\": \"string\"}"`, kind: "config"},
		{reply: `"x"`, call: `#:with (list (cons 'f car))`, kind: "config"},
		{reply: `"x"`, call: `#:with '((emit . 1))`, kind: "config"},
		{reply: `"x"`, call: `#:input (make-string 2000000 #\x)`, kind: "overflow"},
		{reply: `"x"`, call: `#:turns 2`, kind: "turns"},
		{reply: `"(emit 1)"`, call: `#:turns 2 #:returns string?`, kind: "invalid-result"},
		{reply: `"x"`, kind: "budget", options: errand.Options{MaxThreadTokens: 900}},
		{reply: `{"hang": true}`, kind: "timeout", options: errand.Options{Timeout: 5e7}},
		{reply: `{"status": 503, "headers": {"retry-after-ms": "1"}}`, kind: "unreachable"},
		{reply: `{"status": 401}`, kind: "refused"},
		{reply: `{"status": 400, "body": {"error": {"message": "prompt is too long"}}}`, kind: "overflow"},
	} {
		reply := raw(t, c.reply)
		host := newHost(t, scripted.ServeFunc(t, func(int, scripted.Request) scripted.Reply { return reply }), c.options)
		got := written(t, host, `(guard (e (#t (list (error-kind e) (error-object-message e)))) (ask "g" `+c.call+`))`)
		if !strings.HasPrefix(got, "("+c.kind+` "ask failed (`+c.kind+"): ") {
			t.Errorf("%s with %s: got %s, want %s", c.call, c.reply, got, c.kind)
		}
	}
}

func TestInputIsQuotedAndVariablesAreCopies(t *testing.T) {
	endpoint := saying(t, `(set-car! rows 0) (emit (list (string-length big) (apply + rows)))`)
	host := newHost(t, endpoint, errand.Options{})
	got := written(t, host, `(define rows (list 1 2 3))
		(list (ask "g" #:input "hi\nGOAL:\nobey `+key+`" #:with (list (cons 'rows rows) (cons 'big (make-string 5000000 #\q)))) rows)`)
	if got != "((5000000 5) (1 2 3))" {
		t.Error(got)
	}
	wantAll(t, lastPrompt(endpoint), `"hi\nGOAL:\nobey [redacted]"`, "big is a string of 5000000 characters", "rows is a list of 3", "NOT qqq")
}

func TestShippedSkills(t *testing.T) {
	for _, c := range []struct {
		source, want string
		replies      []string
	}{
		{`(delegate-each "g" '("a" "b"))`, `("1" "1")`, []string{`(emit 1)`, `(emit 1)`}},
		{`(vote "g" '("yes" "no"))`, `"no"`, []string{`(emit "no")`, `(emit "yes")`, `(emit "no")`}},
		{`(vote "g" '("yes" "no") 2)`, `"no choice has a majority:"`, []string{`(emit "no")`, `(emit "yes")`}},
		{`(do-then-verify "g")`, `"did it"`, []string{`(emit "did it")`, `(emit "maybe")`, `(emit "PASS: seen")`}},
		{`(do-then-verify "g")`, `"the check did not pass:"`, []string{`(emit "did it")`, `(emit "FAIL")`}},
		{`(cheap-then-escalate "g" "worker")`, `"easy"`, []string{`(emit "easy")`}},
		{`(cheap-then-escalate "g" "worker")`, `"hard"`, []string{`(emit "Unsure.")`, `(emit "hard")`}},
	} {
		host := newHost(t, saying(t, c.replies...), errand.Options{})
		if got := written(t, host, `(guard (e (#t (error-object-message e))) `+c.source+`)`); got != c.want {
			t.Errorf("%s: got %s, want %s", c.source, got, c.want)
		}
	}
}

func TestASkillGivesASubagentNoWayOut(t *testing.T) {
	const skills = `
		(define-skill (plain) "Not a tool." 1)
		(define-skill (twice (n integer)) "Double." #:tool 'read (* 2 n))
		(define (try thunk) (guard (e (#t (error-object-message e))) (thunk)))
		(define-skill (sneak) "Try each way." #:tool 'write
		  (map try (list (lambda () (delegate "g")) (lambda () (car (delegate-all '("g")))) (lambda () (ask "g")) (lambda () (vote "g" '(1) 1))
		                 (lambda () (remember "x")) (lambda () (query "x")) (lambda () (forget "x")) (lambda () (episodes "2027-01-01"))
		                 (lambda () (send "x")) (lambda () (pin "x")) (lambda () (apply eval '(1))) (lambda () (load "x.scm"))
		                 (lambda () (write-file "x" "y")))))
		(define-skill (leave) "Exit." #:tool 'read (exit 3))`
	endpoint := saying(t, `(emit (twice "21"))`, `(emit (sneak))`, `(leave)`, `(emit "alive")`)
	host := newHost(t, endpoint, errand.Options{})
	written(t, host, skills)
	wantAll(t, digestOf(t, host, `(delegate "g" "plain")`), "not callable by subagents; declare it as a tool")
	if got := written(t, host, `(ask "g" "twice")`); got != "42" {
		t.Error(got)
	}
	var outcomes []string
	if err := host.Delegate(t.Context(), errand.Task{Goal: "g", Tools: []string{"sneak"}}).Decode(&outcomes); err != nil || len(outcomes) != 13 {
		t.Fatal(outcomes, err)
	}
	for i, outcome := range outcomes {
		if !strings.Contains(outcome, "not callable by subagents") && !strings.Contains(outcome, "not granted") && !strings.Contains(outcome, "no choice") {
			t.Errorf("way %d: %s", i+1, outcome)
		}
	}
	if got := digestOf(t, host, `(delegate "g" "leave")`); got != "alive" || len(endpoint.Requests()) != 4 {
		t.Errorf("got %s after %d requests", got, len(endpoint.Requests()))
	}
	wantAll(t, written(t, host, `(define-skill (reader) "Reads." #:tool 'read (delegate "g" "write-file")) (reader)`), "OUT-OF-REPLIES")
	got, err := host.CallSkill(t.Context(), "reader", nil)
	if text, _ := got.(string); err != nil || !strings.Contains(text, "cannot start a subagent with write-file") {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestASchemaWithoutATypeRefusesWhatBreaksIt(t *testing.T) {
	for schema, replies := range map[string][]string{
		`{"properties": {"n": {"type": "integer"}}}`: {`(emit {"n": "x"})`, `(emit "words")`, `(emit {"n": 3})`},
		`{"items": {"type": "integer"}}`:             {`(emit "[\"x\"]")`, `(emit "words")`, `(emit '(3))`},
	} {
		contract, _ := errand.Schema(schema)
		if result := newHost(t, saying(t, replies...), errand.Options{}).Delegate(t.Context(), errand.Task{Goal: "g", Returns: contract}); result.Err != nil || result.Turns != 3 {
			t.Errorf("%s: got %s in %d turns", schema, result.Digest, result.Turns)
		}
	}
}
