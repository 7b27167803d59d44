package swarm

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/errand/errand/loop"
	"github.com/errand/errand/loop/run"
)

// headline says in a line how an attempt went.
func (r *Receipt) headline() string {
	outcome := "nothing was changed"
	if r.Sealed && len(r.Files) > 0 {
		paths := make([]string, len(r.Files))
		for i, f := range r.Files {
			paths[i] = f.Path
		}
		outcome = "merged " + some(paths)
	}
	return loop.Line(fmt.Sprintf("swarm %s, attempt %d: %s, %s", run.ShortID(r.ID), r.Attempt, r.State(), outcome), textLength, nil)
}

// State is the status, or "running" for an attempt that is under way.
func (r *Receipt) State() string {
	if r.UnderWay {
		return "running"
	}
	return string(r.Status)
}

// Table shows a receipt to a reader, with at most so many characters of each digest.
func (r *Receipt) Table(digestLength int) string {
	var out strings.Builder
	out.WriteString(r.headline() + "\n")
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "LANE\tSTATUS\tMODE\tAFTER\tFILES\tTOKENS\tRESULT")
	for _, l := range r.Lanes {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%d\t%d\t%s\n", l.Name, l.Status, l.Mode, cmp.Or(some(l.After), "-"),
			len(l.FilesWritten), l.Usage.Input+l.Usage.Output, cmp.Or(loop.Line(l.Digest, digestLength, nil), "-"))
	}
	_ = table.Flush() // a builder takes anything
	say := func(format string, args ...any) {
		out.WriteString(loop.Line(fmt.Sprintf(format, args...), 6*textLength, nil) + "\n")
	}
	for _, f := range r.Findings {
		say("%s: %s. %s", f.Code, strings.TrimSuffix(f.Message, "."), f.Remedy)
	}
	if len(r.Dropped) > 0 {
		say("left out, since git ignores it and it could not be merged: %s", some(r.Dropped))
	}
	for _, l := range r.Lanes {
		for _, e := range l.Effects {
			say("cannot be undone: %s called %s %s", l.Name, e.Tool, e.Args)
		}
	}
	for _, p := range r.Patches {
		say("roadmap: %s %s by %s: %s", p.Type, p.Item, p.Lane, strings.TrimSuffix(p.Outcome+", since "+p.Reason, ", since "))
	}
	return strings.TrimSuffix(out.String(), "\n")
}
