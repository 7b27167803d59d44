package stage

import (
	"bytes"
	"fmt"
)

// A plan is a stored format: a line for the commit, and one for each change. Unlike JSON, it keeps names that are not UTF-8.
const (
	planHeader = "%q %q\n"
	planLine   = "%q %q %o %q %q %o %q\n"
)

// Plan returns all that Undo and Tidy need.
func (c *Commit) Plan() []byte {
	plan := fmt.Appendf(nil, planHeader, c.Workspace, c.ID)
	for _, x := range c.Changes {
		plan = fmt.Appendf(plan, planLine, x.Path, x.Old.Kind, x.Old.Mode, x.Old.Sum, x.New.Kind, x.New.Mode, x.New.Sum)
	}
	return plan
}

// ReadPlan returns a commit that can be undone or tidied, but not applied.
func ReadPlan(plan []byte) (*Commit, error) {
	c, lines := &Commit{}, bytes.NewReader(plan)
	_, err := fmt.Fscanf(lines, planHeader, &c.Workspace, &c.ID)
	for err == nil && lines.Len() > 0 {
		var x Change
		_, err = fmt.Fscanf(lines, planLine, &x.Path, &x.Old.Kind, &x.Old.Mode, &x.Old.Sum, &x.New.Kind, &x.New.Mode, &x.New.Sum)
		c.Changes = append(c.Changes, x)
	}
	return c, err
}
