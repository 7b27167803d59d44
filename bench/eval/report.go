package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
)

// groupBy returns the records that share each key, in the order of first appearance.
func groupBy[K comparable](records []record, key func(record) K) [][]record {
	var groups [][]record
	index := map[K]int{}
	for _, r := range records {
		if _, seen := index[key(r)]; !seen {
			index[key(r)], groups = len(groups), append(groups, nil)
		}
		groups[index[key(r)]] = append(groups[index[key(r)]], r)
	}
	return groups
}

func count(records []record, o outcome) (n int) {
	for _, r := range records {
		if r.Outcome == o {
			n++
		}
	}
	return n
}

// writeReport writes Markdown tables for each set of settings among the records.
func writeReport(w io.Writer, records []record) {
	for _, run := range groupBy(records, func(r record) settings { return r.Settings.recorded() }) {
		s := run[0].Settings
		fmt.Fprintf(w, "## %s, %s half\n\nAt most %d turns of %d output tokens, temperature %g, seed %d.\n",
			s.Model, s.Half, s.MaxTurns, s.MaxOutput, s.Temperature, s.Seed)
		each := groupBy(run, func(r record) string { return r.Contender })
		writeTotals(w, each)
		writeShares(w, each)
		writePairs(w, each)
		fmt.Fprintln(w)
	}
}

func writeHeader(w io.Writer, first string, rest ...string) {
	fmt.Fprintf(w, "\n| %s | %s |\n|---|%s\n", first, strings.Join(rest, " | "), strings.Repeat("--:|", len(rest)))
}

// costs returns the sums under costNames, each divided by n.
func costs(records []record, n int, format string) string {
	if n == 0 {
		return strings.Repeat(" - |", len(costNames))
	}
	sums := make([]float64, len(costNames))
	for _, r := range records {
		for i, cost := range []float64{float64(r.Turns), float64(r.Input), float64(r.Input - r.Cached), float64(r.Output), r.Seconds} {
			sums[i] += cost
		}
	}
	var cells strings.Builder
	for _, sum := range sums {
		fmt.Fprintf(&cells, " "+format+" |", sum/float64(n))
	}
	return cells.String()
}

var costNames = []string{"Turns", "Input tokens", "Uncached input", "Output tokens", "Seconds"}

func writeTotals(w io.Writer, each [][]record) {
	writeHeader(w, "Contender", slices.Concat([]string{"Tasks", "Solved", "Wrong, as a success", "Other failures"}, costNames, []string{"First request, median"})...)
	for _, own := range each {
		var first []int
		for _, r := range own {
			first = append(first, r.FirstInput)
		}
		slices.Sort(first)
		fmt.Fprintf(w, "| %s | %d | %d | %d | %d |%s %d |\n", own[0].Contender, len(own),
			count(own, solved), count(own, wrong), count(own, failed), costs(own, 1, "%.0f"), first[len(first)/2])
	}
	writeHeader(w, "Per solved task", costNames...)
	for _, own := range each {
		fmt.Fprintf(w, "| %s |%s\n", own[0].Contender, costs(own, count(own, solved), "%.1f"))
	}
}

func writeShares(w io.Writer, each [][]record) {
	columns := slices.Concat(kinds, levels)
	writeHeader(w, "Solved", columns...)
	for _, own := range each {
		fmt.Fprintf(w, "| %s |", own[0].Contender)
		for _, column := range columns {
			part := slices.DeleteFunc(slices.Clone(own), func(r record) bool { return r.Kind != column && r.Level != column })
			fmt.Fprintf(w, " %d/%d |", count(part, solved), len(part))
		}
		fmt.Fprintln(w)
	}
}

func writePairs(w io.Writer, each [][]record) {
	ours := slices.IndexFunc(each, func(own []record) bool { return own[0].Contender == "errand" })
	if ours < 0 || len(each) == 1 {
		return
	}
	writeHeader(w, "errand against", "Pairs", "Only errand solved", "Only the other", "Difference, points", "95% interval", "95%, by template")
	for i, theirs := range each {
		if p := pair(each[ours], theirs); i != ours && p.n > 0 {
			fmt.Fprintf(w, "| %s | %d | %d | %d | %+.1f | %s | %s |\n", theirs[0].Contender,
				p.n, p.onlyOurs, p.onlyTheirs, 100*p.difference(), p.interval(), p.clustered())
		}
	}
}
