package cli

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/errand/errand"
)

// usageTable shows a line for each persona and model, and their sum.
func usageTable(u errand.Usage) string {
	if u.Calls == 0 {
		return "No model calls.\n"
	}
	var b strings.Builder
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, tallyHeading)
	total := u.Tally
	total.Persona = "total"
	for _, t := range append(u.Personas, total) {
		fmt.Fprintln(table, tallyRow(t))
	}
	_ = table.Flush() // a builder takes all
	if u.Estimated {
		b.WriteString("~ is partly estimated, since a server reported no usage.\n")
	}
	if u.Unpriced > 0 {
		fmt.Fprintf(&b, "The cost leaves out %s whose persona states no prices.\n", count(u.Unpriced, "call"))
	}
	if u.Thread != "" {
		fmt.Fprintf(&b, "Thread %s has spent %d of its %d tokens.\n", u.Thread, u.Spent, u.Ceiling)
	}
	return b.String()
}

const tallyHeading = "PERSONA\tMODEL\tCALLS\tINPUT\tCACHED\tOUTPUT\tCOST\tON THE PARENT"

func tallyRow(t errand.Tally) string {
	mark := ""
	if t.Estimated {
		mark = "~"
	}
	return fmt.Sprintf("%s\t%s\t%d\t%s%d\t%d\t%s%d\t%s\t%s",
		t.Persona, t.Model, t.Calls, mark, t.Input, t.Cached, mark, t.Output, dollars(t.Cost), dollars(t.ParentCost))
}

func dollars(amount *float64) string {
	switch {
	case amount == nil:
		return "-"
	case *amount > 0 && *amount < 0.01:
		return fmt.Sprintf("$%.6f", *amount)
	}
	return fmt.Sprintf("$%.4f", *amount)
}
