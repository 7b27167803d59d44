package skills

import (
	"context"
	"iter"
	"strings"

	"github.com/errand/errand/interp"
	"github.com/errand/errand/loop"
)

// The shipped file's definitions are evaluated one by one, when first wanted, which keeps them out
// of every start. A name that is bound by then keeps its value.

// shipped yields each name with its definition, which starts a line. That is padded to stand on its own line's number.
func (s *Set) shipped() iter.Seq2[string, string] {
	return func(yield func(name, source string) bool) {
		parts := strings.Split(s.Shipped, "\n(define")
		lines := strings.Count(parts[0], "\n")
		for _, part := range parts[1:] {
			name := strings.TrimLeft(strings.TrimPrefix(part, "-skill"), " (")
			if lines++; !yield(name[:strings.IndexAny(name, " )\n")], strings.Repeat("\n", lines)+"(define"+part) {
				return
			}
			lines += strings.Count(part, "\n")
		}
	}
}

// need evaluates the shipped definition of a name, or for "" of every name. The interpreter must be free.
func (s *Set) need(wanted string) {
	s.loading.Lock()
	defer s.loading.Unlock()
	for name, source := range s.shipped() {
		if (wanted == "" || name == wanted) && !s.in.Bound(name) {
			if _, err := s.in.EvalSource(context.Background(), "skills.scm", source); err != nil {
				s.Warn(err.Error())
			}
		}
	}
}

// Supply gives a value to a name on its first use, as [interp.Options.OnUnbound]: a shipped
// definition, or a tool whose source has yet to be asked.
func (s *Set) Supply(c *interp.Call, name string) (value interp.Value, err error) {
	ctx := c.Context()
	c.Wait(func() {
		s.need(name)
		value, _ = s.in.Lookup(name)
		t, failure := s.funnel.Find(ctx, name)
		if err = failure; value == interp.Unspecified && t != nil {
			value = interp.Func(t.Name, loop.Listed(s.funnel, t))
		}
	})
	return value, err
}

// Names returns every name that scripts can use, in order.
func (s *Set) Names() []string {
	s.need("")
	return s.in.Names()
}
