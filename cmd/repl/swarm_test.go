package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/errand/errand"
	"github.com/errand/errand/internal/scripted"
)

// A swarmSite is a workspace and a store that processes share. Its model replies with its goal.
type swarmSite struct {
	t                *testing.T
	workspace, state string
	endpoint         *scripted.Endpoint
}

func newSwarmSite(t *testing.T, before func(goal string)) swarmSite {
	return swarmSite{t, t.TempDir(), t.TempDir(), scripted.ServeFunc(t, func(_ int, r scripted.Request) scripted.Reply {
		_, goal, _ := strings.Cut(r.Messages[0].Content, "GOAL:\n")
		before(goal)
		return scripted.Say(goal)
	})}
}

func (s swarmSite) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), binary, append([]string{"--state", s.state}, args...)...)
	cmd.Dir, cmd.Env = s.workspace, []string{"HOME=" + s.state, "PATH=" + os.Getenv("PATH"), "ERRAND_BASE_URL=" + s.endpoint.URL, "ERRAND_MODEL=m"}
	return cmd
}

func (s swarmSite) output(args ...string) string {
	out, err := s.command(args...).CombinedOutput()
	if err != nil {
		s.t.Fatalf("%q: %v: %s", args, err, out)
	}
	return string(out)
}

// files has the empty folders too, with no text.
func (s swarmSite) files() map[string]string {
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(s.workspace), ".", func(name string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(filepath.Join(s.workspace, name))
		files[name] = string(data)
		delete(files, filepath.Dir(name))
		return err
	})
	if err != nil {
		s.t.Fatal(err)
	}
	return files
}

// A randomSwarm appends its lanes' names to files, and knows whether the gate must let it.
type randomSwarm struct {
	source  string
	appends [][2]string // in an order that its lanes allow
	sound   bool
}

func newRandomSwarm(random *rand.Rand, prefix string) randomSwarm {
	s := randomSwarm{sound: true}
	writers, ancestors := map[string][]int{}, []map[int]bool{}
	var lanes []string
	for i := range 1 + random.IntN(5) {
		name, own := fmt.Sprint(prefix, i), map[int]bool{}
		var after, calls, writeSet []string
		for earlier := range i {
			if random.IntN(3) > 0 {
				after, own[earlier] = append(after, fmt.Sprint(earlier)), true
				maps.Copy(own, ancestors[earlier])
			}
		}
		for _, n := range random.Perm(40)[:1+random.IntN(6)] {
			path := fmt.Sprint([]string{"", "", "old/", "new/deep/"}[n%4], "f", n)
			s.sound = s.sound && !slices.ContainsFunc(writers[path], func(other int) bool { return !own[other] })
			writers[path], s.appends = append(writers[path], i), append(s.appends, [2]string{path, name + "\n"})
			calls, writeSet = append(calls, fmt.Sprintf("(append-file %q %q)", path, name)), append(writeSet, fmt.Sprintf("%q", path))
		}
		ending, set := `(emit "done")`, "'("+strings.Join(writeSet, " ")+")"
		switch random.IntN(24) {
		case 0:
			ending, s.sound = "(fail)", false
		case 1:
			set, s.sound = "(cdr "+set+")", false
		case 2, 3:
			set = "#f"
		}
		ancestors = append(ancestors, own)
		lanes = append(lanes, fmt.Sprintf(`(lane %q %q "append-file" #:turns 1 #:after '(%s) #:write-set %s)`,
			name, strings.Join(append(calls, ending), "\n"), strings.Join(after, " "), set))
	}
	s.source = "(swarm " + strings.Join(lanes, " ") + ")"
	return s
}

// killAt kills a process after a delay or, with a suffix, once a commit has made a file that ends so.
func (s swarmSite) killAt(process *os.Process, ended <-chan struct{}, suffix string, delay time.Duration) {
	for seen := suffix == ""; !seen; delay = 0 {
		entries, _ := os.ReadDir(s.workspace)
		seen = slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return strings.HasSuffix(e.Name(), suffix) })
		select {
		case <-ended:
			return
		case <-time.After(20 * time.Microsecond):
		}
	}
	time.Sleep(delay)
	_ = process.Kill() // it may have ended
}

func TestAWorkspaceHoldsTheOldStateOrTheMergedOne(t *testing.T) {
	for seed := range 60 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random, site := rand.New(rand.NewPCG(uint64(seed), 9)), newSwarmSite(t, func(string) {})
			want := map[string]string{"old/f2": "was\n"}
			for n := 0; n < 40; n += 4 {
				want[fmt.Sprint("f", n)] = "was\n"
			}
			_ = os.Mkdir(site.workspace+"/old", 0o755) // or else the next fails
			writeFiles(t, site.workspace, want)
			swarms, survived := map[byte]randomSwarm{'p': newRandomSwarm(random, "p"), 'q': newRandomSwarm(random, "q")}, sync.Map{}
			var group sync.WaitGroup
			for _, prefix := range []byte("pq") {
				cmd, ended := site.command("-e", swarms[prefix].source), make(chan struct{})
				if err := cmd.Start(); err != nil {
					t.Fatal(err)
				}
				if fate, delay := random.IntN(4), time.Duration(random.IntN(80_000))*time.Microsecond; fate < 3 {
					group.Go(func() { site.killAt(cmd.Process, ended, []string{"", ".new", ".old"}[fate], delay) })
				}
				group.Go(func() {
					defer close(ended)
					survived.Store(prefix, cmd.Wait() == nil)
				})
			}
			group.Wait()
			site.output("-e", "1")
			got := site.files()
			var receipts []errand.Receipt
			if err := json.Unmarshal([]byte(site.output("runs", "receipts", "--json")), &receipts); err != nil {
				t.Fatal(err)
			}
			slices.SortFunc(receipts, func(a, b errand.Receipt) int { return a.Ended.Compare(b.Ended) })
			for _, r := range receipts {
				prefix := r.Lanes[0].Name[0]
				if lived, _ := survived.Load(prefix); r.Sealed && !swarms[prefix].sound || lived == true && r.Sealed != swarms[prefix].sound {
					t.Errorf("%s was %s: %v", swarms[prefix].source, r.Status, r.Findings)
				}
				for i := 0; r.Sealed && i < len(swarms[prefix].appends); i++ {
					want[swarms[prefix].appends[i][0]] += swarms[prefix].appends[i][1]
				}
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("the workspace (-want +got):\n%s", diff)
			}
			site.output("runs", "verify")
		})
	}
}

func TestAHolderWhoseLeaseWasLostCannotCommit(t *testing.T) {
	t.Parallel()
	asked, resumed := make(chan struct{}), make(chan struct{})
	site := newSwarmSite(t, func(goal string) {
		if strings.Contains(goal, "slow") {
			close(asked)
			<-resumed
		}
	})
	writeFiles(t, site.state, map[string]string{"c.toml": "swarm.lease_seconds = 1"})
	var out strings.Builder
	slow := site.command("--config", site.state+"/c.toml", "-e", `(define r (swarm (lane "l" "(write-file \"slow\" \"x\") (emit 1)" "write-file")))`,
		"-e", `(list (hash-table-ref (car (receipt-findings r)) "code") (list-files) (receipt-status (swarm-retry r)))`)
	if slow.Stdout = &out; slow.Start() != nil {
		t.Fatal("it did not start")
	}
	<-asked
	_ = slow.Process.Signal(syscall.SIGSTOP)
	quick := site.output("-e", `(receipt->json (swarm (lane "l" "(write-file \"quick\" \"x\") (emit 1)" "write-file")))`)
	_ = slow.Process.Signal(syscall.SIGCONT)
	close(resumed)
	if err := slow.Wait(); err != nil || out.String() != `("lease-lost" ("quick") sealed)`+"\n" {
		t.Errorf("got %v, %s", err, &out)
	}
	checkText(t, "the receipt", quick, []string{`"sealed":true`, `"event":"waited"`, `"epoch":2,"token":"2"`}, nil)
}

func TestTheSwarmExample(t *testing.T) {
	t.Parallel()
	site := swarmSite{t, t.TempDir(), t.TempDir(), scripted.ServeFunc(t, func(_ int, r scripted.Request) scripted.Reply {
		switch prompt := r.Prompt(); {
		case strings.Contains(prompt, "GOAL:\nIn greet"):
			return scripted.Say(`(edit-file "greet.sh" "Helo" "Hello") (emit "Done.")`)
		case strings.Contains(prompt, "lacks the line"):
			return scripted.Say(`(edit-file "server.conf" "8008" "8080") (emit "Done.")`)
		}
		return scripted.Say(`(emit "Two things.")`)
	})}
	script, _ := filepath.Abs("../../examples/swarm/fix.scm")
	if err := os.CopyFS(site.workspace, os.DirFS("../../examples/swarm/project")); err != nil {
		t.Fatal(err)
	}
	before := site.files()
	checkText(t, "the dry run", site.output(script, "--dry-run"), []string{"dry-run, nothing was changed", "-port = 8008\n+port = 8080\n"}, nil)
	if diff := cmp.Diff(before, site.files()); diff != "" {
		t.Error(diff)
	}
	checkText(t, "the receipt", site.output(script), []string{"sealed, merged greet.sh, server.conf"}, nil)
	checkText(t, "the files", fmt.Sprint(site.files()), []string{"Hello, $1", "port = 8080\n"}, []string{"port = 8008"})
}
