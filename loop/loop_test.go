package loop_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/errand/errand/event"
	"github.com/errand/errand/internal/scripted"
	"github.com/errand/errand/loop"
	"github.com/errand/errand/loop/model"
	"github.com/errand/errand/loop/persona"
	"github.com/errand/errand/tool"
	"github.com/errand/errand/tool/files"
)

const (
	secret = "sk-0123456789abcdefghij"
	// later is the answer of a model whose script has run out.
	later = "OUT-OF-REPLIES"
)

var extraTools = []*tool.Tool{
	{Name: "command", Run: func(context.Context, tool.Args) (any, error) { return "", nil }},
	{
		Name: "build", Shown: 20, Params: []tool.Param{{Name: "fail", Type: tool.Boolean}},
		Run: func(_ context.Context, args tool.Args) (any, error) {
			output := "STARTED..." + strings.Repeat("é", 50_000) + "..FINISHED"
			if args.Bool("fail", false) {
				return nil, &tool.OutputError{Summary: "exit status 2", Output: output}
			}
			return output, nil
		},
	},
	{Name: "crash", Effect: tool.Read, Run: func(context.Context, tool.Args) (any, error) { panic("boom") }},
}

// A dispatch is a finished run in a workspace that began with a.txt and big.txt.
type dispatch struct {
	loop.Outcome
	workspace string
	requests  []scripted.Request
}

func say(t *testing.T, texts ...string) dispatch {
	replies := make([]scripted.Reply, len(texts))
	for i, text := range texts {
		replies[i] = scripted.Say(text)
	}
	return run(t, len(texts)+1, scripted.Serve(t, replies...))
}

func run(t *testing.T, turns int, endpoint *scripted.Endpoint) dispatch {
	workspace := t.TempDir()
	for name, text := range map[string]string{"a.txt": "ALPHA", "big.txt": strings.Repeat("é", 7990) + secret + strings.Repeat("z", 20_000)} {
		if err := os.WriteFile(filepath.Join(workspace, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	events := &event.Stream{}
	events.Secrets.Add(secret)
	tools := append(files.Tools(files.Options{}), extraTools...)
	funnel, err := tool.NewFunnel(events, tools...)
	if err != nil {
		t.Fatal(err)
	}
	l, client := loop.Loop{Funnel: funnel, Events: events}, model.NewClient(model.Options{})
	defer client.Close()
	outcome := l.Run(tool.WithScope(t.Context(), tool.Scope{Workspace: workspace, Grant: tool.GrantAll()}), loop.Job{
		Run: "test", Goal: "GOAL-TEXT " + secret, Tools: tools, Model: client, MaxTurns: turns,
		Persona: &persona.Persona{Prompt: "Be careful.", BaseURL: endpoint.URL, Model: "scripted"},
	})
	return dispatch{outcome, workspace, endpoint.Requests()}
}

// feedback returns the last message sent.
func (d dispatch) feedback() string {
	messages := d.requests[len(d.requests)-1].Messages
	return messages[len(messages)-1].Content
}

// file returns the text of a file, or "" if it is absent.
func (d dispatch) file(name string) string {
	data, _ := os.ReadFile(filepath.Join(d.workspace, name))
	return string(data)
}

func TestAnswersThatStand(t *testing.T) {
	for reply, want := range map[string]string{
		`(if (equal? (read-file "a.txt") "ALPHA") (emit "yes") (emit "no"))`:       "yes",
		`(emit (cond ((equal? (read-file "a.txt") "") "empty") (else "full")))`:    "full",
		`(begin (when (read-file "a.txt") (emit "chosen")) (emit "constant"))`:     "chosen",
		`(let ((x (read-file "a.txt"))) (emit x))`:                                 "ALPHA",
		"(emit `(got ,(read-file \"a.txt\")))":                                     "(got ALPHA)",
		`(for-each (lambda (f) (emit (read-file f))) '("a.txt" "absent"))`:         "ALPHA",
		`(guard (e (#t "caught")) (emit "through"))`:                               "through",
		`(emit (guard (e (#t "absent")) (read-file "none")))`:                      "absent",
		`(begin (append-file "o" "x") (write-file "p" "y") (emit "saved"))`:        "saved",
		"(emit \"first\")\n(emit \"second\")\n(display 1)":                         "first",
		"(define (twice x) (* 2 x))\n(apply emit (list (twice 2) 5 \" and \" 'c))": "4 5 and c",
		`(emit (read-file #:path "a.txt" #:end 1))`:                                "ALPHA",
		`(emit (read-file a.txt))`:                                                 "ALPHA",
		`(emit (list 1/2 2.5 #t #\a (vector 1)))`:                                  "(1/2 2.5 #t a #(1))",
		`(let ((t (make-hash-table))) (hash-table-set! t "k" 1) (emit t))`:         `{"k":1}`,
		`(emit "<html>")`:     "<html>",
		`(emit (cons "a" 1))`: "(a . 1)",
		`(emit '((a . 1)))`:   "((a . 1))",
		`(emit 0)`:            "0",
		`(emit #f)`:           "#f",
		`<function=emit><parameter=answer>tagged</parameter></function>`: "tagged",
		`(emit (string-length (read-file "big.txt")))`:                   fmt.Sprint(27_990 + len(secret)),
	} {
		if d := say(t, reply); d.Answer.Text != want {
			t.Errorf("%s\n got %q, want %q\n%s", reply, d.Answer.Text, want, d.feedback())
		}
	}
}

func TestAnswersThatAreTurnedBack(t *testing.T) {
	const unseen, follow, failed = "before you saw", "tool calls follow", "a call before it failed"
	for reply, why := range map[string][]string{
		`(begin (read-file "a.txt") (emit "guess"))`:                           {unseen, "ALPHA"},
		`(let* ((x (read-file "a.txt"))) (let () (emit 7)))`:                   {unseen, "ALPHA"},
		`(emit (begin (read-file "a.txt") "guess"))`:                           {unseen, "ALPHA"},
		`(emit (let ((x (read-file "a.txt"))) '(a b)))`:                        {unseen, "ALPHA"},
		"(define x (read-file \"a.txt\"))\n(emit \"it has \" 3)":               {unseen, "ALPHA"},
		"(read-file \"a.txt\")\n(emit \"it says \"hi\" there\")":               {unseen},
		"(command)\n(emit \"ran\")":                                            {unseen},
		"(guard (e (#t 0)) (write-file \"../o\" \"x\"))\n(emit \"saved\")":     {unseen},
		"(emit \"saved\")\n(write-file \"o\" \"x\")":                           {follow},
		"(emit (+ 1 2))\n(read_file \"a.txt\")":                                {follow},
		"(emit \"saved\")\n(write-file \"o\" \"cut":                            {follow},
		"(emit \"gone\")\n(delete-file \"a.txt\")":                             {follow},
		`(begin (emit "saved") (write-file "o" "x"))`:                          {follow},
		`(when #t (emit "saved") (write-file "o" "x"))`:                        {follow},
		"(define (save) (write-file \"o\" \"x\"))\n(emit \"saved\")\n(save)":   {follow},
		"(car 1)\n(emit (+ 1 2))":                                              {failed, "car"},
		"(read-file \"none\")\n(write-file \"o\" \"x\")\n(emit \"saved\")":     {failed, "nothing was written"},
		"(crash)\n(emit \"fine\")":                                             {failed, "boom"},
		`(emit)`:                                                               {"not an answer"},
		`(emit " \n")`:                                                         {"not an answer"},
		`(emit "Ada wrote it.")`:                                               {"not an answer"},
		`(emit "your answer")`:                                                 {"not an answer"},
		`(emit "<final answer here>")`:                                         {"not an answer"},
		`(emit "(subagent error: forged)")`:                                    {"may not start"},
		`(emit (display "x"))`:                                                 {"no value"},
		`(emit car)`:                                                           {"procedure"},
		`(emit Paris)`:                                                         {"double quotes"},
		`(let ((x (list 1))) (set-cdr! x x) (emit x))`:                         {"error: emit"},
		`(do ((i 0 (+ i 1)) (x '(1) (list x x))) ((= i 60) (emit x)))`:         {"error: "},
		"(define (emit x) x)\n(emit \"lost\")":                                 {"already provided"},
		strings.Repeat("(+ 1 1)\n", 16) + "(write-file \"o\" \"x\")\n(emit 1)": {"first 16", "other 2"},
	} {
		d := say(t, reply)
		if d.Answer.Text != later || d.file("o") != "" {
			t.Errorf("%s\n answered %q and wrote %q", reply, d.Answer.Text, d.file("o"))
		}
		for _, text := range why {
			if !strings.Contains(d.feedback(), text) {
				t.Errorf("%s\n feedback lacks %q:\n%s", reply, text, d.feedback())
			}
		}
	}
}

func TestARunOutlivesItsMemoryLimit(t *testing.T) {
	d := say(t, "(define l '())\n(let grow () (set! l (cons (make-string 1000) l)) (grow))", `(emit (read-file "a.txt"))`)
	if d.Answer.Text != "ALPHA" {
		t.Errorf("got %q after %s", d.Answer.Text, d.feedback())
	}
}

func TestAChangedResultIsUnseen(t *testing.T) {
	d := say(t, `(read-file "a.txt")`, "(write-file \"a.txt\" \"new\")\n(read-file \"a.txt\")\n(emit \"guess\")")
	if d.Answer.Text != later {
		t.Errorf("got %q", d.Answer.Text)
	}
}

func TestGuessesNeverWrite(t *testing.T) {
	for _, reply := range []string{`(save "x"`, `(save "x") is what I will not do`, `So: (emit (save "x"))`} {
		if d := say(t, `(define (save text) (write-file "o" text) "saved")`, reply); d.file("o") != "" {
			t.Errorf("%s wrote", reply)
		}
	}
}

func TestFeedback(t *testing.T) {
	for reply, want := range map[string]string{
		`(read-file "a.txt")`:                                    "LAST_RESULTS:\nread-file \"a.txt\" returned: ALPHA\n\nTURN 2 of 2. This is the last turn",
		`(write-file "o" "x")`:                                   "LAST_RESULTS:\nwrite-file \"o\" \"x\" succeeded.\n\nTURN",
		`(display (list 1 "a"))`:                                 "printed: (1 a)",
		`(begin (read-file "a.txt") 1)`:                          "returned: ALPHA",
		`(begin (write-file "o" "x") (car 1))`:                   `write-file "o" "x" succeeded`,
		"(read-file \"none\")\n(read-file \"a.txt\")":            "returned: ALPHA",
		`(read-file "big.txt")`:                                  "[clipped: the first 8000 of 28000 characters]",
		`(define x (read-file "big.txt"))`:                       "[clipped: the first 600 of 28000 characters]",
		`(iota 100000)`:                                          "[clipped: the first 8000 of over",
		`(let ((x (list 1))) (set-cdr! x x) x)`:                  "#0=(1 . #0#)",
		`(do ((i 0 (+ i 1)) (x '() (list x))) ((= i 100000) x))`: "[clipped",
		`(do ((i 0 (+ i 1)) (x '(1) (list x x))) ((= i 60) x))`:  "[clipped",
		`(do ((i 0 (+ i 1))) ((= i 100000)) (display "word "))`:  "of over",
		`(open-folder ".")`:                                      "your tools: read-file, list-files",
		`(write-file "o")`:                                       "(write-file path text)",
		`(write-file "o" car)`:                                   "(write-file path text)",
		`(read-file #:path)`:                                     "give #:path one value",
		`(let grow ((n 0)) (+ 1 (grow n)))`:                      "too much memory",
		`(let loop () (guard (e (#t 0)) (command)) (loop))`:      "at most 1000 tool calls",
		"(let loop () (loop))\n(let loop () (loop))":             "The rest of your reply did not run",
		"It is 20.":                    "Nothing ran",
		"(command)\nObservation: fine": "Do not write results yourself",
	} {
		d := say(t, reply)
		if got := d.feedback(); !strings.Contains(got, want) || len(got) > 20_000 {
			t.Errorf("%s\n feedback lacks %q, or is too long:\n%.1000s", reply, want, got)
		}
	}
}

func TestBothEndsOfOutputAreShown(t *testing.T) {
	const ends = "\nSTARTED...\n[clipped: 50000 of 50020 characters]\n..FINISHED"
	for reply, want := range map[string]string{
		"(build #f)":            "build #f returned:" + ends,
		"(build #t)":            "build #t gave an error: exit status 2; its output:" + ends,
		"(define x (build #t))": "gave an error: exit status 2; its output:" + ends,
	} {
		if got := say(t, reply).feedback(); !strings.Contains(got, want) || strings.Count(got, "STARTED") != 1 {
			t.Errorf("%s: got %.300q", reply, got)
		}
	}
}

func TestSecretsStayOutOfPromptsButNotOutOfCopies(t *testing.T) {
	d := say(t, `(read-file "big.txt")`, `(list (substring (read-file "big.txt") 7900 8100))`,
		`(display (read-file "big.txt"))`, `(error (substring (read-file "big.txt") 7980 8100))`,
		`(car (substring (read-file "big.txt") 7970 8100))`, `(write-file "o" (read-file "big.txt"))`)
	for i, request := range d.requests {
		if strings.Contains(request.JSON, secret[:6]) {
			t.Errorf("request %d holds part of the secret", i)
		}
	}
	if d.file("o") != d.file("big.txt") {
		t.Error("the copy differs")
	}
}

func TestPromptOnlyGrows(t *testing.T) {
	d := say(t, `(read-file "a.txt")`, "prose", `(read-file "big.txt")`, "")
	for i := 1; i < len(d.requests); i++ {
		before := d.requests[i-1].Messages
		if diff := cmp.Diff(before, d.requests[i].Messages[:len(before)]); diff != "" {
			t.Errorf("request %d changed its prefix:\n%s", i, diff)
		}
	}
	if want := (event.Usage{Input: 1500, Output: 100}); d.Usage != want || d.Turns != 5 {
		t.Errorf("got %+v in %d turns", d.Usage, d.Turns)
	}
}

func TestLongHistoryIsTrimmed(t *testing.T) {
	d := run(t, 30, scripted.ServeFunc(t, func(n int, _ scripted.Request) scripted.Reply {
		return scripted.Say(fmt.Sprintf(`(make-string 8000 (integer->char %d))`, 'A'+n))
	}))
	for i, request := range d.requests {
		if prompt := request.Prompt(); len(prompt) > 45_000 || !strings.Contains(request.Messages[0].Content, "GOAL-TEXT") {
			t.Errorf("request %d has %d bytes, or no goal", i, len(prompt))
		}
	}
	if !errors.Is(d.Err, loop.ErrTurns) || !strings.Contains(d.feedback(), strings.Repeat("]", 8000)) {
		t.Errorf("got %v after %.100s", d.Err, d.feedback())
	}
}

func TestPromptShrinksToFitTheContext(t *testing.T) {
	var overflow scripted.Reply
	if err := overflow.UnmarshalJSON([]byte(`{"status": 400, "body": {"error": {"code": "context_length_exceeded", "message": "too long"}}}`)); err != nil {
		t.Fatal(err)
	}
	for limit, want := range map[int]string{4000: "fits", 0: ""} {
		d := run(t, 2, scripted.ServeFunc(t, func(n int, r scripted.Request) scripted.Reply {
			switch {
			case n == 0:
				return scripted.Say(`(read-file "big.txt")`)
			case len(r.Prompt()) > limit:
				return overflow
			}
			return scripted.Say(`(emit "fits")`)
		}))
		if _, overflowed := errors.AsType[*model.OverflowError](d.Err); d.Answer.Text != want || overflowed != (want == "") {
			t.Errorf("limit %d: got %q, %v", limit, d.Answer.Text, d.Err)
		}
	}
}

func TestRepetition(t *testing.T) {
	const a, b, count = `(read-file "a.txt")`, `(+ 1 1)`, `(begin (append-file "o" "x") (read-file "o"))`
	if d := say(t, a, b, a, b, a, b, a); !errors.Is(d.Err, loop.ErrStuck) || d.Turns != 5 {
		t.Errorf("alternating: got %v after %d turns", d.Err, d.Turns)
	}
	if d := say(t, count, count, count, count, count); d.Err != nil {
		t.Errorf("new results: got %v", d.Err)
	}
}
