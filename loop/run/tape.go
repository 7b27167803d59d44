package run

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/tool"
)

// tapeVersion is of a stored format.
const tapeVersion = 1

// ErrDeparted reports a replay that did not do what its record did.
var ErrDeparted = errors.New("the run departs from its record")

// A Tape is a file of runs, one a line, that is being recorded or replayed.
type Tape struct {
	path string

	mu      sync.Mutex
	file    *os.File           // nil in a replay
	unused  map[string][]*reel // by request
	order   []*reel
	spawned int
	err     error // the first departure, or failure to write
}

// A reel is one run on a tape.
type reel struct {
	Version int             `json:"version"`
	Number  int             `json:"number"` // in the order of their starts
	Request json.RawMessage `json:"request"`
	Steps   []Step          `json:"steps"`
	Kind    Kind            `json:"error_kind,omitempty"`
	Error   string          `json:"error,omitempty"`

	replaying, used bool
}

// Record returns a tape that replaces a file.
func Record(path string) (*Tape, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	return &Tape{path: path, file: file}, nil
}

// Replay returns the tape in a file.
func Replay(path string) (*Tape, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	t := &Tape{path: path, unused: map[string][]*reel{}}
	for decoder := json.NewDecoder(bufio.NewReader(config.Decoded(file))); ; {
		r := &reel{replaying: true}
		if err := decoder.Decode(r); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, fmt.Errorf("%s: run %d is malformed: %w; record it again", path, len(t.order)+1, err)
		} else if r.Version != tapeVersion {
			return nil, fmt.Errorf("%s is no record, or a newer errand wrote it (version %d)", path, r.Version)
		}
		t.order = append(t.order, r)
	}
	slices.SortStableFunc(t.order, func(a, b *reel) int { return a.Number - b.Number })
	for _, r := range t.order {
		t.unused[r.key()] = append(t.unused[r.key()], r)
	}
	return t, nil
}

// key is the request however its file was formatted.
func (r *reel) key() string {
	var q request
	_ = json.Unmarshal(r.Request, &q)   // a malformed one matches nothing
	key, _ := tool.EncodeJSON(q, false) // it is plain data
	return key
}

func (r *reel) isReplaying() bool { return r != nil && r.replaying }

// openTape is open for a run on a tape. Keys play no part, so that every run is on it.
func (run *Run) openTape(ctx context.Context, q request, leave func() error) error {
	if err := leave(); err != nil {
		return err
	}
	r, t := run.runner, run.runner.Tape
	text, _ := tool.EncodeJSON(q, false) // it is plain data
	wanted := &reel{Version: tapeVersion, Request: json.RawMessage(r.Loop.Events.Secrets.Redact(text))}
	if t.file != nil {
		t.mu.Lock()
		t.spawned++
		wanted.Number = t.spawned
		t.mu.Unlock()
		err := run.begin(ctx, q, "", Row{})
		if err == nil {
			run.journal.reel = wanted
		}
		return Fail(Internal, err)
	}
	found, err := t.take(wanted.key())
	if err != nil {
		return t.depart(err)
	}
	run.journal = &journal{runner: r, reel: found, past: found.Steps}
	return run.skipToLastRestart(ctx)
}

func (t *Tape) take(key string) (*reel, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if queue := t.unused[key]; len(queue) > 0 {
		queue[0].used, t.unused[key] = true, queue[1:]
		return queue[0], nil
	}
	i := slices.IndexFunc(t.order, func(r *reel) bool { return !r.used })
	if i < 0 {
		return nil, fmt.Errorf("%s has no run left for %s", t.path, near(key, 0))
	}
	recorded, at := t.order[i].key(), 0
	for at < min(len(key), len(recorded)) && key[at] == recorded[at] {
		at++
	}
	return nil, fmt.Errorf("this run has %s where run %d of %s has %s", near(key, at), t.order[i].Number, t.path, near(recorded, at))
}

func near(text string, at int) string {
	const before, after = 40, 80
	return strings.ToValidUTF8(text[max(at-before, 0):min(at+after, len(text))], "")
}

// overrun is what a run meets at the end of its steps: the failure that it had, or else a departure.
func (r *reel) overrun(j *journal, doing string) error {
	if r.Kind != "" {
		return Fail(r.Kind, errors.New(r.Error))
	}
	return j.departure(doing, "the run's end")
}

// depart notes a departure, also of a resumed run, which has no tape.
func (t *Tape) depart(where error) error {
	err := Fail(Internal, fmt.Errorf("%w: %w", ErrDeparted, where))
	t.note(err)
	return err
}

func (t *Tape) note(err error) {
	if t != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.err == nil {
			t.err = err
		}
	}
}

func (t *Tape) finish(j *journal, info Info) {
	switch {
	case j.reel == nil:
	case j.reel.replaying:
		if len(j.past) > 0 && j.err == nil && info.Kind != string(Cancelled) {
			j.err = j.departure("its end", describeStep(j.past[0]))
		}
	default:
		j.reel.Kind, j.reel.Error = Kind(info.Kind), info.Error
		text, err := tool.EncodeJSON(j.reel, false)
		if err == nil {
			_, err = t.file.WriteString(text + "\n") // one write, which no other can split
		}
		t.note(err)
	}
}

// Close reports whether the tape was written, or replayed, whole. A nil Tape has nothing to report.
func (t *Tape) Close() error {
	switch {
	case t == nil:
		return nil
	case t.file != nil:
		return errors.Join(t.err, t.file.Close())
	}
	if i := slices.IndexFunc(t.order, func(r *reel) bool { return !r.used }); i >= 0 && t.err == nil {
		return fmt.Errorf("%w: run %d of %s was never started: %s", ErrDeparted, t.order[i].Number, t.path, near(t.order[i].key(), 0))
	}
	return t.err
}
