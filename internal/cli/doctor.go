package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/errand/errand"
)

// doctor prints a line for each finding, and fails if any is a fault.
func doctor(ctx context.Context, flags errand.Flags, out io.Writer) error {
	findings := errand.Doctor(ctx, flags)
	if ctx.Err() != nil {
		return ctx.Err() // the faults are then those of being interrupted
	}
	faults := 0
	for _, f := range findings {
		fmt.Fprintf(out, "%-5s  %s: %s\n", f.Verdict, f.Subject, f.Detail)
		if f.Verdict == errand.Fault {
			faults++
		}
	}
	if faults > 0 {
		return fmt.Errorf("%d of the checks failed", faults)
	}
	return nil
}
