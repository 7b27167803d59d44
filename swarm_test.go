package errand_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/errand/errand"
	"github.com/errand/errand/event"
	"github.com/errand/errand/internal/scripted"
	"github.com/errand/errand/tool"
)

// In a swarm's tests, (does name calls . keywords) is a lane that makes the calls and then answers.
const swarmPrelude = `
	(define (does name calls . more)
	  (apply lane name (string-append calls " | (emit \"" name " is done\")") #:tools "read-file,list-files,grep,write-file,append-file,edit-file,shell" more))
	(define (writes name path . more) (apply does name (format "(write-file ~s ~s)" path name) more))
	(define (runs name command . more) (apply does name (format "(shell ~s)" command) more))
	(define (field name tables) (map (lambda (table) (hash-table-ref/default table name #f)) tables))
	(define (codes r) (field "code" (receipt-findings r)))
	(define (statuses r) (field "status" (receipt-lanes r)))
	(define (reused r) (field "reused" (receipt-lanes r)))`

// A site is a host with a store, a workspace and an actor.
type site struct {
	*testing.T
	*errand.Host
	actor *actor
	dir   string
}

func newSite(t *testing.T, o errand.Options, files map[string]string) site {
	t.Helper()
	s := site{T: t, actor: &actor{}, dir: o.Workspace}
	if s.dir == "" {
		s.dir = writeFiles(t, files)
	}
	if o.Workspace, o.Getenv = s.dir, func(name string) string { return map[string]string{"PATH": os.Getenv("PATH")}[name] }; o.StateDir == "" {
		o.StateDir = t.TempDir()
	}
	if o.Endpoint.BaseURL == "" {
		o.Model = s.actor
	}
	var err error
	if s.Host, err = errand.New(o); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	written(t, s.Host, swarmPrelude)
	return s
}

func (s site) expect(source, want string) {
	s.Helper()
	if strings.HasPrefix(source, "(define") { // which a guard would make local
		wantAll(s.T, written(s.T, s.Host, source), want)
	} else {
		expect(s.T, s.Host, source, want)
	}
}

// snapshot describes all that is below dir.
func snapshot(t testing.TB, dir string) map[string]string {
	t.Helper()
	tree := map[string]string{}
	err := filepath.WalkDir(dir, func(path string, e fs.DirEntry, err error) error {
		if err != nil || path == dir {
			return err
		}
		info, err := e.Info()
		name := path[len(dir)+1:]
		if tree[name] = "/"; e.Type() == fs.ModeSymlink {
			tree[name], err = os.Readlink(path)
			tree[name] = "-> " + tree[name]
		} else if err == nil && !e.IsDir() {
			data, _ := os.ReadFile(path)
			tree[name] = string(data) + map[bool]string{true: " *"}[info.Mode()&0o100 != 0]
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

func (s site) holds(want map[string]string) {
	s.Helper()
	if diff := cmp.Diff(want, snapshot(s, s.dir)); diff != "" {
		s.Errorf("the workspace (-want +got):\n%s", diff)
	}
}

func (s site) promptOf(goal string) string {
	for _, prompt := range slices.Backward(s.actor.seen().prompts) {
		if _, own, _ := strings.Cut(prompt, "GOAL:\n"); strings.Contains(strings.SplitN(own, "\n", 2)[0], goal) {
			return prompt
		}
	}
	return ""
}

func inBothManners(t *testing.T, test func(*testing.T, errand.Options)) {
	for _, copying := range []bool{false, true} {
		t.Run(fmt.Sprint("copying=", copying), func(t *testing.T) {
			t.Parallel()
			test(t, errand.Options{Shell: errand.ShellConfig{CopyStages: copying}})
		})
	}
}

func TestLanesSeeOnlyTheLanesBeforeThem(t *testing.T) {
	s := newSite(t, errand.Options{}, map[string]string{"a.txt": "old", ".gitignore": "*.log"})
	s.expect(`(define r (swarm
		(does "last" "(list-files) (grep \"first\") (append-file \"new/b.txt\" \"+\")" #:after '("middle"))
		(does "first" "(edit-file \"a.txt\" \"old\" \"first\") (write-file \"new/b.txt\" \"first\") (write-file \"x.log\" \"first\")")
		(lane "middle" "(read-file \"a.txt\") | (emit \"middle is done\")" "read-file" #:after "first" #:mode 'audit-only)
		(does "apart" "sleep 50ms (list-files) (read-file \"a.txt\")")))
		(list (receipt-status r) (field "files_read" (receipt-lanes r)) (field "files_written" (receipt-lanes r)))`,
		`(sealed (("a.txt") ("a.txt") ("new/b.txt") ("a.txt")) (("a.txt" "new/b.txt" "x.log") () ("new/b.txt") ()))`)
	s.holds(map[string]string{".gitignore": "*.log", "a.txt": "first", "new": "/", "new/b.txt": "first+\n", "x.log": "first"})
	last, apart := s.promptOf("last is"), s.promptOf("apart is")
	wantAll(t, last, `first: "first is done", changed ["a.txt"`, `middle: "middle is done"`, "3 items:\n.gitignore\na.txt\nnew/b.txt\n", "path: new/b.txt, line: 1", "path: a.txt")
	if wantAll(t, apart, "old"); strings.Contains(apart, "b.txt") {
		t.Errorf("an unordered lane saw another's work:\n%s", apart)
	}
}

func TestAMalformedSwarmRunsNothing(t *testing.T) {
	s := newSite(t, errand.Options{}, nil)
	if err := errand.AddTool(s.Host, "deploy", "Deploy.", tool.Write, func(context.Context, struct{}) (string, error) { return "", nil }); err != nil {
		t.Fatal(err)
	}
	for lanes, want := range map[string]string{
		`(lane "a" "g" #:after "b") (lane "b" "g" #:after 3) (lane "c" "g [depends_on:1]")`: "cycle: a is after b is after c is after a",
		`(lane "a" "g" #:after "a")`:                                  "cycle: a is after a",
		`(lane "a" "g" #:after "z")`:                                  `lane a is after \"z\", which is no lane`,
		`(lane "fine" "g")`:                                           "two lanes are named fine",
		`(lane "a" "g" #:mode 'safe)`:                                 `the mode \"safe\" is none of mutation read-only`,
		`(lane "a" "g [execution_mode:mutation]" #:mode 'read-only)`:  "the lane has read-only already",
		`(lane "a" "g [execution_mode:diagnostic_only]" "shell")`:     "lane a: shell writes",
		`(lane "a" "g" "deploy" #:mode 'planning-only #:unstaged #t)`: "lane a: deploy writes",
		`(lane "a" "g" "deploy")`:                                     "deploy can write past the lane's stage",
		`(lane "a" "g" #:write-set "../x")`:                           "no glob within the workspace",
		`(lane "a" "g" #:persona "nobody")`:                           "nobody",
		`(lane "a" "g" #:key "k")`:                                    "can have no key",
		`(lane "a" "g" #:gate 5)`:                                     "#:gate must be a shell command or a procedure",
		`(lane "a" "g" #:aftr "b")`:                                   "unknown keyword #:aftr",
		`(lane "a" "g [propose_patch:mark_complete:N-1:proof=x]")`:    `\"proof\" is none of`,
		`#:gate "false" #:gate "true"`:                                "#:gate is given twice",
		`#:dryrun #t`:                                                 "#:dryrun is neither a lane",
	} {
		s.expect(`(swarm (lane "fine" "(emit 1)") `+lanes+`)`, want)
	}
	s.expect(`(swarm)`, "from 1 to 1000 lanes")
	if len(s.actor.seen().prompts) > 0 {
		t.Errorf("a model was asked: %q", s.actor.seen().prompts)
	}
}

func TestTheGateRefusesAndARetryRunsOnlyWhatItMust(t *testing.T) {
	before := map[string]string{"a": "old", "d": "/", "d/x": "x"}
	for name, c := range map[string]struct{ lanes, codes, retried string }{
		"overlap":   {`(does "p" "(append-file \"a\" \"p\")") (does "q" "(append-file \"a\" \"q\")")`, `("overlapping-writes")`, `(sealed (#t #t #f))`},
		"removal":   {`(runs "p" "rm -r d") (writes "q" "d/y")`, `("overlapping-writes")`, `(sealed (#t #t #f))`},
		"write set": {`(writes "p" "d/e/f.md" #:write-set '("*.md")) (writes "q" "a" #:write-set "d")`, `("outside-write-set")`, `(refused (#t #t #f))`},
		"failure":   {`(lane "p" "(oops)" #:turns 1) (writes "q" "a" #:after "p")`, `("lane-failed" "lane-unfinished")`, `(refused (#t #f #f))`},
		"protected": {`(runs "p" "mkdir personas-subagent; touch personas-subagent/x.json")`, `("protected-path")`, `(refused (#t #f))`},
		"bare":      {`(runs "p" "git init -q --bare r")`, `("protected-path")`, `(refused (#t #f))`},
		"combined":  {`(writes "p" "a") #:gate "test ! -e ok || grep -q old a"`, `("gate-failed")`, `(refused (#t #t))`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, errand.Options{}, map[string]string{"a": "old", "d/x": "x"})
			s.expect(`(define r (swarm (writes "fine" "ok") `+c.lanes+`)) (codes r)`, c.codes)
			s.expect(`(every (lambda (f) (and (> (string-length (hash-table-ref f "remedy")) 9) (> (string-length (hash-table-ref f "message")) 9))) (receipt-findings r))`, "#t")
			s.holds(before)
			s.expect(`(define again (swarm-retry r)) (list (receipt-status again) (reused again))`, c.retried)
			if name == "overlap" {
				s.holds(map[string]string{"a": "oldp\nq\n", "d": "/", "d/x": "x", "ok": "fine"})
				s.expect(`(equal? (receipt->json (swarm-retry r)) (receipt->json again))`, "#t")
			}
		})
	}
}

func TestAChangeByAnybodyElseIsNeverOverwritten(t *testing.T) {
	inBothManners(t, func(t *testing.T, o errand.Options) {
		for name, calls := range map[string]string{
			"after the write": `(write-file \"d/a\" \"lane\") (meddle)`,
			"after a read":    `(read-file \"d/a\") (meddle) (write-file \"d/a\" \"lane\")`,
			"after a command": `(shell \"cat d/a\") (meddle) (shell \"echo lane > d/a\")`,
			"in a removal":    `(shell \"rm -r d\") (meddle)`,
		} {
			s := newSite(t, o, map[string]string{"d/a": "old"})
			meddle := func() error { return os.WriteFile(s.dir+"/d/a", []byte("user"), 0o644) }
			var calledBefore atomic.Bool
			addReader(t, s.Host, "meddle", func(context.Context, struct{}) (_ bool, err error) {
				if !calledBefore.Swap(true) {
					err = meddle()
				}
				return true, err
			})
			s.expect(`(define r (swarm (lane "`+name+`" "`+calls+` | (emit 1)" "read-file,write-file,shell,meddle") (writes "other" "b"))) (codes r)`, `("changed-meanwhile")`)
			s.holds(map[string]string{"d": "/", "d/a": "user"})
			s.expect(`(let ((r (swarm-retry r))) (list (receipt-status r) (reused r)))`, "(sealed (#f #t))")
		}
	})
}

func TestCommandsOnAStage(t *testing.T) {
	inBothManners(t, func(t *testing.T, o errand.Options) {
		outside := t.TempDir()
		o.Shell.Write = []string{outside}
		s := newSite(t, o, map[string]string{"a": "1", "d/x": "x", "d/y": "y", "f": "f", ".env": "TOKEN=hunter2", ".gitignore": "cache/"})
		s.expect(`(define r (swarm
			(does "one" (string-append "(write-file \"w\" \"tool\") (shell \"cat w >> a; chmod +x a; rm -r d f; mkdir d f; printf '\\\\0\\\\377' > d/y; ln -s .env l; ln -s d/y m\")"
				" (shell \"mkdir cache; echo 1 > cache/c; git init -q; cat .env; touch `+outside+`/x; grep -c overlay /proc/mounts; true\") (list-files) (read-file \"l\") (read-file \"d/x\")"))
			(runs "two" "mkdir cache; echo 2 > cache/c")
			(runs "three" "test ! -e d/x && test -x a && mv w f/w" #:after '("one" "two") #:gate "touch junk; test -e f/w")))
			(list (receipt-status r) (hash-table-ref (string->json (receipt->json r)) "dropped"))`, `(sealed ("cache"))`)
		s.holds(map[string]string{
			".env": "TOKEN=hunter2", ".gitignore": "cache/", "a": "1tool *", "d": "/", "d/y": "\x00\xff", "f": "/", "f/w": "tool", "l": "-> .env", "m": "-> d/y",
		})
		prompt := s.promptOf("one is")
		wantAll(t, prompt, `"l" may hold secrets`, `"d/x" does not exist`, "a\nd/y\nl\nm\nw\n", "Read-only file system")
		if strings.Contains(prompt, "hunter2") || len(snapshot(t, outside)) > 0 {
			t.Errorf("a command reached past its stage:\n%s", prompt)
		}
	})
}

// newRepository is newSite for files that are all committed.
func newRepository(t *testing.T, o errand.Options, files map[string]string) site {
	s := newSite(t, o, files)
	s.outside("git init -q; git add -f .; git -c user.name=a -c user.email=a@b commit -qm first")
	return s
}

func (s site) outside(command string) {
	cmd := exec.CommandContext(s.Context(), "sh", "-ec", command)
	cmd.Dir = s.dir
	if out, err := cmd.CombinedOutput(); err != nil {
		s.Errorf("%s: %v\n%s", command, err, out)
	}
}

func TestWhatSomebodyMovesMeanwhileIsNotLost(t *testing.T) {
	inBothManners(t, func(t *testing.T, o errand.Options) {
		for move, command := range map[string]string{
			"mv notes src/notes": "rm -r src", "mv src old; mv notes src": "echo lane > src/a", "mv src/a src/renamed": "echo lane > src/a",
		} {
			s := newSite(t, o, map[string]string{"src/a": "a", "notes/a": "n"})
			addReader(t, s.Host, "meddle", func(context.Context, struct{}) (bool, error) { s.outside(move); return true, nil })
			s.expect(`(codes (swarm (lane "l" "(shell \"cat src/a\") (meddle) (shell \"`+command+`\") | (emit 1)" "shell,meddle")))`, `("changed-meanwhile")`)
		}
	})
}

func TestOnlyScratchIsLeftOut(t *testing.T) {
	for lanes, want := range map[string]string{
		`(runs "a" "mv src/a build/" #:write-set "src, docs")`:                                                                    "outside-write-set",
		`(does "a" "(write-file \"build/r\" \"\") (shell \"chmod +x build/r; echo a > build/x\")") (runs "b" "echo b > build/x")`: "overlapping-writes",
		`(runs "a" "echo a >> build/keep") (runs "b" "echo b >> build/keep")`:                                                     "overlapping-writes",
		`(runs "a" "echo docs >> .gitignore; echo a > docs/new") (runs "b" "echo b > docs/new")`:                                  "overlapping-writes",
		`(map (lambda (name) (runs name "mkdir c; echo '*' > c/.gitignore; echo $RANDOM | tee c/x > build/x")) '("a" "b"))`:       "()",
	} {
		s := newRepository(t, errand.Options{}, map[string]string{".gitignore": "build/\n", "build/keep": "k", "src/a": "a", "docs/d": "d"})
		s.expect(`(codes (swarm `+lanes+`))`, want)
	}
}

func TestNoGateIsMisledByAnOldBuild(t *testing.T) {
	inBothManners(t, func(t *testing.T, o errand.Options) {
		s := newSite(t, o, map[string]string{".gitignore": "target\n", "src": "fine", "Makefile": "test: target\n\tgrep fine target\ntarget: src\n\tcp src target\n"})
		const builds = `(runs "a" "sleep 0.1; make") (runs "b" "echo broken > src")`
		s.expect(`(codes (swarm (does "a" "(shell \"make\") (write-file \"src\" \"broken\")" #:gate "make" #:turns 2)))`, `("gate-failed")`)
		s.expect(`(codes (swarm `+builds+` #:gate "make"))`, `("gate-failed")`)
		s.expect(`(codes (swarm `+builds+`))`, "()")
		s.outside("! make")
	})
}

func TestATrackedSecretStaysHiddenAndInPlace(t *testing.T) {
	inBothManners(t, func(t *testing.T, o errand.Options) {
		s := newRepository(t, o, map[string]string{"src/.npmrc": "K=hunter2\n", "src/a": "a"})
		s.expect(`(codes (swarm (runs "a" "true") #:gate "git diff --exit-code"))`, "()")
		written(t, s.Host, `(swarm (runs "a" "mv src lib; true"))`)
		if files := snapshot(t, s.dir); files["src/.npmrc"] != "K=hunter2\n" || slices.Contains(slices.Collect(maps.Keys(files)), "lib/.npmrc") {
			t.Errorf("got %q and %q", files["src/.npmrc"], files["lib/.npmrc"])
		}
	})
}

func TestARetryCommitsOnlyWhatADryRunShowed(t *testing.T) {
	s := newSite(t, errand.Options{}, map[string]string{"a": "old"})
	s.expect(`(define r (swarm (writes "l" "a") #:dry-run #t)) (write-file "a" "mine") (list (receipt-status (swarm-retry r)) (read-file "a"))`, `(dry-run "mine")`)
	s.expect(`(receipt-status (swarm-retry "last"))`, "sealed")
	s.expect(`(swarm-retry "last")`, "no unsealed swarm")
}

func TestAnOverlayIsUsedWhereOneMounts(t *testing.T) {
	lower, upper, work := t.TempDir(), t.TempDir(), t.TempDir()
	mounts := exec.CommandContext(t.Context(), "bwrap", "--unshare-user", "--ro-bind", "/", "/", "--overlay-src", lower, "--overlay", upper, work, lower, "true").Run() == nil
	_ = os.Chmod(work+"/work", 0o700) // so that it can be removed
	inBothManners(t, func(t *testing.T, o errand.Options) {
		s := newSite(t, o, nil)
		s.expect(`(receipt-status (swarm (runs "a" "grep -F \" $PWD overlay \" /proc/mounts > mount; true")))`, "sealed")
		if got := snapshot(t, s.dir)["mount"] != ""; got != (mounts && !o.Shell.CopyStages) {
			t.Errorf("an overlay was used: %v; one can be mounted: %v", got, mounts)
		}
	})
}

func TestACommandCanChangeAFileOfAnotherGroup(t *testing.T) {
	s := newSite(t, errand.Options{}, map[string]string{"d/a": "1"})
	groups, _ := os.Getgroups()
	if !slices.ContainsFunc(append(groups, 1), func(group int) bool { return group != os.Getegid() && os.Chown(s.dir+"/d/a", -1, group) == nil }) {
		t.Skip("this user has one group")
	}
	s.expect(`(receipt-status (swarm (runs "a" "echo 2 >> d/a")))`, "sealed")
	s.holds(map[string]string{"d": "/", "d/a": "12\n"})
}

func TestNoCommandDivertsWhatTheHostLoads(t *testing.T) {
	dir := writeFiles(t, map[string]string{"real/s.scm": "1", "other/s.scm": "2", "keys/plain": "TOKEN=x"})
	if err := errors.Join(os.Symlink("real", dir+"/link"), os.Symlink("keys/plain", dir+"/.env")); err != nil {
		t.Fatal(err)
	}
	inBothManners(t, func(t *testing.T, o errand.Options) {
		o.Workspace, o.Skills = dir, []string{dir + "/link/s.scm"}
		s := newSite(t, o, nil)
		for _, command := range []string{"echo 3 > real/s.scm", "ln -sfn other link", "rm -r real", "rm .env", "mkdir -p x/.husky; touch x/.husky/pre-commit"} {
			s.expect(`(codes (swarm (runs "a" "`+command+`") #:dry-run #t))`, `("protected-path")`)
		}
	})
}

func TestAGateSendsItsComplaintBack(t *testing.T) {
	s := newSite(t, errand.Options{}, nil)
	const mends = `"(write-file \"a\" \"bad\") (emit \"x\") | (write-file \"a\" \"good\") (emit \"y\")" "write-file"`
	s.expect(`(field "digest" (receipt-lanes (swarm (lane "l" `+mends+` #:gate "grep -q good a || { echo one; echo two; false; }") #:dry-run #t)))`, `("y")`)
	wantAll(t, s.actor.last(), "failed: shell: exit status 1\none\ntwo")
	s.expect(`(codes (swarm (lane "l" `+mends+` #:turns 1 #:gate (lambda (answer) (error "I dislike" answer)))))`, `("gate-failed")`)
	s.expect(`(codes (swarm (writes "l" "a") #:gate (lambda () (swarm (writes "m" "b")))))`, `("gate-failed")`)
	s.holds(map[string]string{})
	s.expect(`(receipt-status (swarm (lane "l" `+mends+` #:gate (lambda () (write-file "junk" "") (equal? (read-file "a") "good")))))`, "sealed")
	s.holds(map[string]string{"a": "good"})
}

func TestADryRunGivesADiffThatApplies(t *testing.T) {
	files := map[string]string{"a b": "1\n2\n3", "gone": "x\n", "run": "#!\n"}
	s := newSite(t, errand.Options{}, files)
	value, err := s.Eval(t.Context(), "test", `(define r (swarm (runs "l" "sed -i s/2/two/ 'a b'; rm gone; chmod +x run; mkdir d; echo new > d/n; ln -s run l; : > empty; echo odd > a`+"\u00a0"+`b") #:dry-run #t))
		(receipt-diff r)`)
	diff, _ := value.Text()
	s.holds(files)
	apply := exec.CommandContext(t.Context(), "git", "apply")
	apply.Dir, apply.Stdin = writeFiles(t, files), strings.NewReader(diff)
	if out, failure := apply.CombinedOutput(); err != nil || failure != nil {
		t.Fatalf("%v, %s\n%s", err, out, diff)
	}
	s.expect(`(let ((done (swarm-retry r))) (list (receipt-status r) (receipt-status done) (reused done)))`, "(dry-run sealed (#t))")
	s.holds(snapshot(t, apply.Dir))
	s.expect(`(receipt-diff (swarm (writes "hunter2" ".env") (runs "b" "printf '\\0' > bin") #:dry-run #t))`, `"Files /dev/null and b/.env may hold secrets, and differ\nBinary files /dev/null and b/bin differ\n"`)
}

func TestThePoolBoundsRequests(t *testing.T) {
	for pool, want := range map[string]int{"#f": 3, "5": 5} {
		acting(t, errand.Options{}, func(t *testing.T, host *errand.Host, a *actor) {
			expect(t, host, `(receipt-status (swarm (map (lambda (i) (lane (format "~a" i) (after 1 "x") #:mode 'read-only)) (iota 15)) #:pool `+pool+`))`, "sealed")
			if a.seen().peak != want {
				t.Errorf("%d requests were in flight, want %d", a.seen().peak, want)
			}
		})
	}
}

// onClock serves an endpoint's replies without a socket, so that a test can have a clock of its own.
func onClock(reply func(prompt string, turn int) scripted.Reply) errand.Options {
	return errand.Options{Endpoint: errand.Endpoint{BaseURL: "http://localhost/v1", Model: "m"}, Transport: transport(func(r *http.Request) (*http.Response, error) {
		var request struct{ Messages []event.Message }
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
			return nil, err
		}
		return reply(request.Messages[0].Content, len(request.Messages)/2).Response(), nil
	})}
}

func TestTransientFailuresGetThreeCleanTries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var tries, healAt atomic.Int64
		var otherAt time.Time
		s := newSite(t, onClock(func(prompt string, turn int) scripted.Reply {
			switch {
			case strings.Contains(prompt, "GOAL:\nother"):
				time.Sleep(time.Millisecond)
				otherAt = time.Now()
			case turn == 1:
				tries.Add(1)
				return scripted.Say(`(append-file "log" "once") (guard (e (#t 1)) (notify))`)
			case tries.Load() < healAt.Load():
				return raw(t, `{"status": 503, "body": "busy"}`)
			}
			return scripted.Say(`(emit "done")`)
		}), nil)
		if err := errand.AddTool(s.Host, "notify", "Notify.", tool.Write, func(context.Context, struct{}) (string, error) { return "", nil }); err != nil {
			t.Fatal(err)
		}
		run := func(heal int64, source, want string, wantTries int64) {
			t.Helper()
			tries.Store(0)
			healAt.Store(heal)
			if s.expect(source, want); tries.Load() != wantTries {
				t.Errorf("%s: %d tries, want %d", source, tries.Load(), wantTries)
			}
		}
		start := time.Now()
		run(4, `(codes (swarm (lane "l" "g" "append-file") (lane "o" "other" '()) #:pool 1))`, `("lane-failed")`, 3)
		if otherAt.Sub(start) > 100*time.Millisecond {
			t.Errorf("a lane that was backing off kept the pool for %s", otherAt.Sub(start))
		}
		run(3, `(receipt-status (swarm (lane "l" "g" "append-file")))`, "sealed", 3)
		s.holds(map[string]string{"log": "once\n"})
		run(2, `(define r (swarm (lane "l" "g" "append-file,notify" #:unstaged #t))) (field "tool" (hash-table-ref (receipt-lane r "l") "effects"))`, `("notify")`, 1)
		run(0, `(codes (swarm-retry r))`, `("lane-unfinished")`, 0)
		run(0, `(receipt-status (swarm-retry r #:lanes "l"))`, "sealed", 1)
	})
}

func TestSteeringAndTheStagePassToChildren(t *testing.T) {
	s := newSite(t, errand.Options{Runs: errand.RunsConfig{MaxSpawnDepth: 2}}, nil)
	s.expect(`(receipt-status (swarm (does "l" "(delegate \"(write-file \\\"c\\\" \\\"child\\\") ¦ (emit 1)\" \"write-file\")" #:steering "Be terse.")
		#:steering (design-steering) #:dry-run #t))`, "dry-run")
	wantAll(t, s.promptOf(`"child") | (emit 1)`), "WCAG 2.1 AA", "Be terse.")
	s.holds(map[string]string{})
}

func TestSwarmsThatWantEachOthersPathsTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := errand.Options{StateDir: t.TempDir(), Workspace: t.TempDir()}
		start, receipts := time.Now(), make(chan *errand.Receipt)
		for _, paths := range [][]string{{"a", "b"}, {"b", "a"}, {"c/x", "c/y"}} {
			s, swarm := newSite(t, o, nil), errand.Swarm{}
			for _, path := range paths {
				goal := fmt.Sprintf(`sleep 40s (append-file %q "x") | (emit 1)`, path)
				swarm.Lanes = append(swarm.Lanes, errand.Lane{Task: errand.Task{Name: path, Goal: goal, Tools: []string{"append-file"}}, WriteSet: []string{path}})
			}
			go func() {
				r, _ := s.Swarm(t.Context(), swarm)
				receipts <- r
			}()
		}
		var histories []string
		for range 3 {
			var events []string
			for _, e := range (<-receipts).Leases {
				events = append(events, e.Event)
			}
			histories = append(histories, fmt.Sprint(events, time.Since(start).Round(time.Second)))
		}
		want := []string{"[acquired renewed committed] 40s", "[acquired renewed committed] 40s", "[waited acquired renewed committed] 1m20s"}
		if diff := cmp.Diff(want, histories); diff != "" {
			t.Error(diff)
		}
		newSite(t, o, nil).holds(map[string]string{"a": "x\nx\n", "b": "x\nx\n", "c": "/", "c/x": "x\n", "c/y": "x\n"})
	})
}

func TestAWaitForALeaseEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t, errand.Options{Swarm: errand.SwarmConfig{LeaseWaitSeconds: 5}}, nil)
		ctx, stop := context.WithCancel(t.Context())
		stopped := make(chan *errand.Receipt)
		go func() {
			r, _ := s.Swarm(ctx, errand.Swarm{Lanes: []errand.Lane{{Task: errand.Task{Name: "l", Goal: `(write-file "a" "") | sleep 1m (emit 1)`, Tools: []string{"write-file"}}}}})
			stopped <- r
		}()
		synctest.Wait()
		s.expect(`(define r (swarm (writes "l" "b"))) (codes r)`, `("lease-held")`)
		stop()
		if r := <-stopped; r.Sealed || r.Lanes[0].Status != event.StatusCancelled {
			t.Error(r.JSON)
		}
		s.expect(`(receipt-status (swarm-retry r))`, "sealed")
		s.holds(map[string]string{"b": "l"})
	})
}

func TestWithoutAStoreNothingIsMutated(t *testing.T) {
	for _, state := range []string{"", writeFiles(t, map[string]string{"errand.db": strings.Repeat("junk", 99)})} {
		dir := t.TempDir()
		acting(t, errand.Options{StateDir: state, Workspace: dir}, func(t *testing.T, host *errand.Host, a *actor) {
			expect(t, host, swarmPrelude+`(codes (swarm (writes "l" "a")))`, `("store-unavailable")`)
			if len(a.seen().prompts)+len(snapshot(t, dir)) > 0 {
				t.Error("the lane ran")
			}
		})
	}
}

func TestOnlyTheCoordinatorChangesTheRoadmap(t *testing.T) {
	s := newSite(t, errand.Options{}, nil)
	s.expect(`(list (roadmap-add "One") (roadmap-add "Two" #:horizon 'later) (roadmap-add "Three" #:id "X") (roadmap-add "Again" #:id "X"))`, `("NOW-1" "LATER-2" "X" "X")`)
	written(t, s.Host, `(define lanes (list
		(lane "a" "(mark_complete \"NOW-1\" \"\") | (mark_complete \"NOW-1\" \"tests\") (progress_note \"NOW-1\" \"psst\") (move_lane \"X\" \"next\" \"why\") (emit 1)" #:roadmap-item "NOW-1")
		(lane "b" "(advisory_only \"X\" \"hm\") (emit 1) [propose_patch:move_lane:X:to=later|rationale=r] [propose_patch:attach_evidence:Z:evidence=e]" "advisory_only")
		(lane "c" "[execution_mode:read_only] [propose_patch:move_lane:LATER-2:to=next|rationale=r] [propose_patch:reopen_item:X:] [local_roadmap:progress_note:X:a: b] (emit 1)")))
		(define (outcomes r) (map (lambda (outcome reason) (or reason outcome)) (field "outcome" (receipt-patches r)) (field "reason" (receipt-patches r))))`)
	s.expect(`(let ((all (outcomes (swarm lanes (lane "d" "(oops) [propose_patch:add_blocked_reason:X:reason=r]" #:turns 1))))) (list (car all) (last all) (field "done" (roadmap))))`,
		`("the swarm was not sealed" "its lane did not succeed" (#f #f #f))`)
	s.expect(`(define r (swarm lanes)) (outcomes r)`,
		`("committed" "it conflicts with a patch of lane b" "it conflicts with a patch of lane a" "the item is unknown" "advisory" "committed" "it needs a rationale")`)
	s.expect(`(map (lambda (name) (field name (roadmap))) '("id" "horizon" "done" "evidence"))`, `(("NOW-1" "X" "LATER-2") ("now" "now" "next") (#t #f #f) (("tests") () ()))`)
	s.expect(`(map (lambda (notes) (field "text" notes)) (field "notes" (receipt-lanes r)))`, `(("psst") () ("a: b"))`)
	wantAll(t, s.promptOf("psst"), "it needs evidence", `Your roadmap item is "NOW-1". One`)
}

func TestAParentIsAskedOnceForASwarm(t *testing.T) {
	s := newSite(t, errand.Options{}, nil)
	var asked []tool.Approval
	refusal := errors.New("no")
	agent := newAgent(t, s.Host, errand.AgentOptions{Approve: func(_ context.Context, a tool.Approval) error {
		asked = append(asked, a)
		return refusal
	}})
	const writing = `DO (swarm (list (lane "a" "(write-file \"a\" \"x\") ¦ (emit 1)" "write-file") (string->json "{\"name\": \"b\", \"goal\": \"(emit 2)\", \"write_set\": []}")) #:gate "test -e a") | Fine.`
	answer(t, agent, `DO (swarm (lane "a" "(emit 1)" #:mode "read-only")) | Fine.`)
	answer(t, agent, writing)
	s.holds(map[string]string{})
	refusal = nil
	answer(t, agent, writing)
	s.holds(map[string]string{"a": "x"})
	if wantAll(t, s.actor.last(), "sealed, merged a"); len(asked) != 2 || !slices.Equal(asked[1].Tools, []string{"shell", "write-file"}) {
		t.Fatalf("got %q", asked)
	}
	wantAll(t, asked[1].Text, `the command "test -e a"`, `b (mutation) on the goal "(emit 2)"`)
}

// BenchmarkSwarm has 100 lanes each edit one of 50,000 files, on a model that takes no time.
func BenchmarkSwarm(b *testing.B) {
	dir := b.TempDir()
	for i := range 50_000 {
		path := fmt.Sprintf("%s/%d/%d.txt", dir, i/100, i)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(strings.Repeat("a line\n", 200)+"end"), 0o666)); err != nil {
			b.Fatal(err)
		}
	}
	host, err := errand.New(errand.Options{Workspace: dir, StateDir: b.TempDir(), Model: &actor{}})
	if err != nil {
		b.Fatal(err)
	}
	defer host.Close()
	var swarm errand.Swarm
	for i := range 100 {
		goal := fmt.Sprintf(`(edit-file "%d/%d.txt" "end" "more\nend") | (emit 1)`, i*5, i*500)
		swarm.Lanes = append(swarm.Lanes, errand.Lane{Task: errand.Task{Name: fmt.Sprint("l", i), Goal: goal, Tools: []string{"edit-file"}}})
	}
	for b.Loop() {
		if r, err := host.Swarm(b.Context(), swarm); err != nil || !r.Sealed || len(r.Files) != 100 {
			b.Fatal(r, err)
		}
	}
}
