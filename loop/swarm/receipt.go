package swarm

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/errand/errand/event"
	"github.com/errand/errand/internal/store"
	"github.com/errand/errand/loop/run"
	"github.com/errand/errand/tool"
	"github.com/errand/errand/tool/stage"
)

const (
	receiptVersion = 1
	shortestID     = 4
)

// A Status is how an attempt ended.
type Status string

// The statuses. Only a sealed swarm has changed the workspace.
const (
	Sealed      Status = "sealed"
	Refused     Status = "refused"
	DryRun      Status = "dry-run" // and nothing was found against it
	Interrupted Status = "interrupted"
)

// A Receipt is the record of one attempt. Its JSON is a stored format, and holds no secrets.
type Receipt struct {
	Version   int       `json:"version"`
	ID        string    `json:"id"` // the swarm's
	Attempt   int       `json:"attempt"`
	Workspace string    `json:"workspace"`
	Status    Status    `json:"status"`
	Sealed    bool      `json:"sealed"`
	Started   time.Time `json:"started"`
	Ended     time.Time `json:"ended"`

	Lanes    []LaneReport `json:"lanes"`
	Files    []File       `json:"files"`    // the merged changes, whether or not they were committed
	Dropped  []string     `json:"dropped"`  // what commands left that git ignores, and that could not be merged
	Evidence []string     `json:"evidence"` // of the swarm's gate
	Leases   []LeaseEvent `json:"leases"`
	Findings []Finding    `json:"findings"`
	Patches  []Patch      `json:"patches"`
	Diff     string       `json:"diff,omitempty"` // of a dry run
	Checksum string       `json:"checksum"`

	UnderWay bool   `json:"-"` // its process is still at work, so it is not the last word
	JSON     string `json:"-"` // as it is stored
}

// A LaneReport is a lane's part of a receipt.
type LaneReport struct {
	Name        string   `json:"name"`
	Goal        string   `json:"goal"`
	Mode        Mode     `json:"mode"`
	After       []string `json:"after"`
	WriteSet    []string `json:"write_set"`
	RoadmapItem string   `json:"roadmap_item,omitempty"`

	Status       event.Status `json:"status"`
	Digest       string       `json:"digest"`
	Value        any          `json:"value,omitempty"` // the whole answer, if the lane has a contract
	Reused       bool         `json:"reused"`          // this attempt did not run it
	Runs         []string     `json:"runs"`            // an id for each try, in every attempt so far
	FilesRead    []string     `json:"files_read"`      // with read-file or edit-file
	FilesWritten []string     `json:"files_written"`
	Evidence     []string     `json:"evidence"` // of its gate, and of its patches
	Notes        []Note       `json:"notes"`
	Effects      []Effect     `json:"effects"`
	Usage        Usage        `json:"usage"` // of all its tries
}

// An Effect is a call that may have changed something outside the workspace.
type Effect struct {
	Tool  string `json:"tool"`
	Args  string `json:"args"`
	Error string `json:"error,omitempty"`
}

// Usage counts a lane's own turns and tokens.
type Usage struct {
	Turns  int `json:"turns"`
	Input  int `json:"input_tokens"`
	Cached int `json:"cached_tokens"`
	Output int `json:"output_tokens"`
}

// A File is a path that a swarm changes.
type File struct {
	Path   string     `json:"path"`
	Change string     `json:"change"` // created, changed or removed
	Kind   stage.Kind `json:"kind"`
	SHA256 string     `json:"sha256,omitempty"`
}

func fileOf(c stage.Change) File {
	f := File{Path: c.Path, Change: "changed", Kind: c.New.Kind}
	if c.Old.Kind == stage.None {
		f.Change = "created"
	} else if c.New.Kind == stage.None {
		f.Change, f.Kind = "removed", c.Old.Kind
	}
	if c.New.Kind == stage.File {
		f.SHA256 = c.New.Sum
	}
	return f
}

func (r *LaneReport) count(result run.Result, changes []stage.Change, read []string) {
	if result.Run != "" {
		r.Runs = append(r.Runs, result.Run)
	}
	u := r.Usage
	r.Usage = Usage{u.Turns + result.Turns, u.Input + result.Usage.Input, u.Cached + result.Usage.Cached, u.Output + result.Usage.Output}
	r.Value, r.FilesRead = result.Value, read
	for _, c := range changes {
		if fileOf(c).Kind != stage.Folder {
			r.FilesWritten = append(r.FilesWritten, c.Path)
		}
	}
}

// list is never null in JSON.
func list[T any](items []T) []T { return append([]T{}, items...) }

// draft returns the receipt as it stands. No lane may be at work.
func (a *attempt) draft(status Status) Receipt {
	r := a.receipt
	r.Status, r.Sealed, r.Ended, r.Leases = status, status == Sealed, time.Now(), a.lease.events()
	for _, l := range a.lanes {
		report := l.report
		report.Name, report.Goal, report.Mode, report.After = l.Name, a.line(l.Goal, textLength), l.Mode, namesOf(l.after)
		report.WriteSet, report.RoadmapItem, report.Notes = l.WriteSet, l.RoadmapItem, list(l.proposals.notes)
		report.Runs, report.FilesRead, report.FilesWritten = list(report.Runs), list(report.FilesRead), list(report.FilesWritten)
		report.Evidence, report.Effects = list(report.Evidence), list(report.Effects)
		for _, p := range l.proposals.patches {
			if p.Evidence != "" {
				report.Evidence = append(report.Evidence, p.Evidence)
			}
		}
		if _, err := json.Marshal(report.Value); l.Returns == nil || err != nil {
			report.Value = nil
		}
		r.Lanes = append(r.Lanes, report)
	}
	return r
}

// sign returns a receipt without secrets and with its checksum, and its row.
func (a *attempt) sign(draft Receipt) (*Receipt, store.Receipt) {
	draft.Files, draft.Dropped, draft.Evidence = list(draft.Files), list(draft.Dropped), list(draft.Evidence)
	draft.Leases, draft.Findings, draft.Patches = list(draft.Leases), list(draft.Findings), list(draft.Patches)
	text, _ := tool.EncodeJSON(draft, false) // it is plain data
	r := &Receipt{}
	_ = json.Unmarshal([]byte(a.Runner.Loop.Events.Secrets.Redact(text)), r) // a secret is replaced by plain words
	text, _ = tool.EncodeJSON(r, false)
	r.Checksum, _, _ = checksums(text)
	r.JSON, _ = tool.EncodeJSON(r, false)
	return r, store.Receipt{Swarm: r.ID, Attempt: r.Attempt, Workspace: r.Workspace, Sealed: r.Sealed, JSON: r.JSON}
}

// checksums returns the one that a receipt should have, whatever its spacing and order of keys, and the one that it has.
func checksums(text string) (want, got string, _ error) {
	var fields map[string]any
	if err := json.Unmarshal([]byte(text), &fields); err != nil {
		return "", "", err
	}
	got, _ = fields["checksum"].(string)
	delete(fields, "checksum")
	canonical, err := json.Marshal(fields)
	return fmt.Sprintf("sha256:%x", sha256.Sum256(canonical)), got, err
}

// Verify checks the JSON of a receipt against its checksum.
func Verify(text string) error {
	switch want, got, err := checksums(text); {
	case err != nil:
		return fmt.Errorf("it is not the JSON of a receipt: %w", err)
	case got == "":
		return errors.New("it has no checksum")
	case got != want:
		return errors.New("it has been changed, since it does not match its checksum")
	}
	return nil
}

// Receipts returns the stored attempts, oldest first, of one workspace unless that is empty. One that cannot be read has only its id.
func (c *Coordinator) Receipts(ctx context.Context, workspace, prefix string) ([]*Receipt, error) {
	rows, err := c.Runner.Store.Receipts(ctx, workspace, prefix)
	receipts := make([]*Receipt, len(rows))
	for i, row := range rows {
		receipts[i] = &Receipt{ID: row.Swarm, Attempt: row.Attempt, UnderWay: row.UnderWay, JSON: row.JSON}
		_ = json.Unmarshal([]byte(row.JSON), receipts[i]) // Verify says what is wrong with it
	}
	return receipts, err
}

// Find returns the latest receipt of the swarm whose id starts with prefix, or for "last" of any.
func (c *Coordinator) Find(ctx context.Context, prefix string) (*Receipt, error) {
	if len(prefix) < shortestID {
		return nil, fmt.Errorf("give at least %d characters of a swarm's id, or last", shortestID)
	}
	receipts, err := c.Receipts(ctx, "", prefix)
	switch {
	case err != nil:
		return nil, err
	case len(receipts) == 0:
		return nil, fmt.Errorf("there is no swarm %q; errand runs receipts lists them", prefix)
	case slices.ContainsFunc(receipts, func(r *Receipt) bool { return r.ID != receipts[0].ID }):
		return nil, fmt.Errorf("the ids of several swarms start with %q; give more of it", prefix)
	}
	return receipts[len(receipts)-1], nil
}
