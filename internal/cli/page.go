package cli

import (
	"cmp"
	_ "embed"
	"fmt"
	"html"
	"io"
	"time"

	"github.com/errand/errand"
	"github.com/errand/errand/internal/cli/internal/screen"
	"github.com/errand/errand/loop/run"
)

//go:embed page.css
var pageStyle string

// A page is a transcript as HTML. html/template would do, but it slows every start of the command.
type page struct {
	out        io.Writer
	start, end time.Time
}

// write escapes every string among its arguments.
func (p page) write(format string, args ...any) {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = html.EscapeString(screen.Visible(text))
		}
	}
	fmt.Fprintf(p.out, format, args...)
}

func eachRun(t errand.Transcript, visit func(errand.Transcript)) {
	visit(t)
	for _, child := range t.Children {
		eachRun(child, visit)
	}
}

func writePage(out io.Writer, root errand.Transcript) {
	p, tokens, runs, cost := page{out: out, start: root.Created}, 0, 0, (*float64)(nil)
	eachRun(root, func(t errand.Transcript) {
		if end := cmp.Or(t.Ended, time.Now()); end.After(p.end) {
			p.end = end
		}
		if tokens, runs = tokens+t.Input+t.Output, runs+1; t.Cost != nil {
			cost = new(*cmp.Or(cost, new(0.0)) + *t.Cost)
		}
	})
	p.write(`<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>errand: %s</title>`, titleOf(root.Info))
	fmt.Fprintf(out, "\n<style>%s</style>\n", pageStyle)
	p.write(`<h1>%s</h1><p class="quiet">%s · %s · %s · %d tokens · cost %s</p><div class="timeline">`, titleOf(root.Info),
		root.Created.Local().Format(time.DateTime), tenths(p.end.Sub(p.start)).String(), count(runs, "run"), tokens, dollars(cost))
	eachRun(root, func(t errand.Transcript) { p.lane(t, t.Depth-root.Depth) })
	p.write("</div>\n")
	eachRun(root, p.section)
}

func titleOf(info errand.RunInfo) string {
	return cmp.Or(info.Label, info.Name, info.Persona+" "+run.ShortID(info.ID))
}

// percent places a time on the timeline. One that has not come is at its end.
func (p page) percent(at time.Time) float64 {
	return 100 * float64(cmp.Or(at, p.end).Sub(p.start)) / float64(max(p.end.Sub(p.start), time.Millisecond))
}

func (p page) lane(t errand.Transcript, indent int) {
	created, started, ended := p.percent(t.Created), p.percent(cmp.Or(t.Started, t.Ended)), p.percent(t.Ended)
	p.write(`<a href="#%s" style="padding-left:%dem">%s</a><div class="track">`, t.ID, indent, titleOf(t.Info))
	p.write(`<span class="queued" title="queued" style="left:%.2f%%;width:%.2f%%"></span>`, created, started-created)
	p.write(`<span class="%s" style="left:%.2f%%;width:%.2f%%"></span>`, t.Status, started, ended-started)
	for i, turn := range t.Turns {
		p.write(`<i title="turn %d" style="left:%.2f%%"></i>`, i+1, p.percent(turn.At))
	}
	p.write(`</div><span class="quiet">%s · %d tokens · %s</span>`+"\n", t.Status, t.Input+t.Output, dollars(t.Cost))
}

func (p page) section(t errand.Transcript) {
	p.write(`<section id="%s"><h2>%s <span class="badge %s">%s</span></h2><p class="quiet">%s on %s (%s)<br>%s</p>`,
		t.ID, titleOf(t.Info), t.Status, t.Status, t.Key, t.Model, t.Provider, run.Totals(t.Info))
	p.write("<h3>Goal</h3><pre>%s</pre>\n", t.Goal)
	for i, turn := range t.Turns {
		p.write(`<h3>Turn %d <span class="quiet">at %s · %d tokens in, %d out</span></h3>`, i+1, tenths(turn.At.Sub(p.start)).String(), turn.Usage.Input, turn.Usage.Output)
		for _, folded := range [][2]string{{"Prompt", turn.Prompt}, {"Reasoning", turn.Reasoning}} {
			if folded[1] != "" {
				p.write("<details><summary>%s</summary><pre>%s</pre></details>", folded[0], folded[1])
			}
		}
		if turn.Reply != "" {
			p.write(`<pre class="reply">%s</pre>`, turn.Reply)
		}
		for _, call := range turn.Calls {
			p.write(`<pre class="call" data-failed="%t"><b>%s</b>`+"\n%s</pre>\n", call.Failed, call.Source, call.Result)
		}
	}
	p.write("<h3>Digest</h3><pre>%s</pre></section>\n", cmp.Or(t.Digest, "(none)"))
}
