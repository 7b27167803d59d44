package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/errand/errand"
	"github.com/errand/errand/loop/run"
)

func infoText(info errand.RunInfo) string {
	var b strings.Builder
	clock := func(at time.Time) string {
		if at.IsZero() {
			return ""
		}
		return at.Local().Format(time.DateTime)
	}
	for _, field := range [][2]string{
		{"key", info.Key}, {"name", info.Name}, {"label", info.Label}, {"status", info.Status}, {"model", info.Model}, {"provider", info.Provider},
		{"workspace", info.Workspace}, {"thread", info.Thread}, {"created", clock(info.Created)}, {"started", clock(info.Started)},
		{"ended", clock(info.Ended)}, {"totals", run.Totals(info)}, {"digest", info.Digest},
	} {
		if field[1] != "" {
			fmt.Fprintf(&b, "%-10s %s\n", field[0], field[1])
		}
	}
	return b.String()
}

// transcriptText indents all that a model or tool wrote, so that none of it passes for a heading.
func transcriptText(t errand.Transcript) string {
	var b strings.Builder
	part := func(heading, text string) {
		b.WriteString("--- " + heading + "\n")
		for line := range strings.Lines(strings.TrimSuffix(text, "\n") + "\n") {
			b.WriteString("  " + line)
		}
	}
	b.WriteString(infoText(t.Info))
	if part("goal", t.Goal); t.Worker != "" {
		part("worker", t.Worker+" has the turns, as run "+t.WorkerRun)
	}
	for i, turn := range t.Turns {
		if turn.Prompt != "" {
			part(fmt.Sprintf("%d: reply (%d tokens in, %d out)", i+1, turn.Usage.Input, turn.Usage.Output), turn.Reply)
		}
		for _, call := range turn.Calls {
			part(fmt.Sprintf("%d: call", i+1), call.Source+"\n"+call.Result)
		}
	}
	for _, child := range t.Children {
		part("child", transcriptText(child))
	}
	return b.String()
}
