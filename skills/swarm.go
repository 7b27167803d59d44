package skills

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/interp"
	"github.com/errand/errand/loop"
	"github.com/errand/errand/loop/swarm"
)

// A laneObject is a lane as Scheme holds it.
type laneObject struct{ swarm.Lane }

func (l *laneObject) Describe() string { return "lane " + loop.Line(l.Name, maxDescription, nil) }
func (l *laneObject) Handle() string   { return l.Name }

// An option reads the value of one keyword.
type option func(interp.Value) error

// takeOptions serves the keywords that it knows, and returns the other arguments. #f stands for a default.
func takeOptions(args []interp.Value, options map[string]option) (rest []interp.Value, _ error) {
	given := map[string]bool{}
	for i := 0; i < len(args); i++ {
		name, _ := args[i].Name()
		if args[i].Kind() != interp.KindKeyword {
			rest = append(rest, args[i])
			continue
		}
		if i++; i == len(args) {
			return nil, fmt.Errorf("#:%s needs a value", name)
		} else if options[name] == nil {
			rest = append(rest, args[i-1], args[i])
		} else if given[name] {
			return nil, fmt.Errorf("#:%s is given twice", name)
		} else if given[name] = true; args[i].Truthy() {
			if err := options[name](args[i]); err != nil {
				text, _ := args[i].Write(maxDescription)
				return nil, fmt.Errorf("#:%s %w, not %s", name, err, text)
			}
		}
	}
	return rest, nil
}

func textOption[T ~string](field *T) option {
	return func(v interp.Value) error {
		text, ok := nameOf(v)
		*field = T(text)
		return wanting(ok, "a string or a symbol")
	}
}

func steeringOption(field *string) option {
	return func(v interp.Value) error {
		text, ok := v.Text()
		*field = text
		return wanting(ok, "a string, such as what (design-steering) gives")
	}
}

func flagOption(field *bool) option {
	return func(v interp.Value) error {
		*field = true
		return wanting(v.Kind() == interp.KindBool, "#t or #f")
	}
}

// namesOption takes one name or a list. A lane can be given as itself, or as its place in the swarm.
func namesOption(field *[]string) option {
	return func(v interp.Value) error {
		items, isList := v.List()
		if *field = []string{}; !isList {
			items = []interp.Value{v}
		}
		for _, item := range items {
			name, ok := nameOf(item)
			if object, isObject := item.Object(); isObject {
				name, ok = object.Handle(), true
			} else if n, isNumber := item.Int(); isNumber {
				name, ok = fmt.Sprint("#", n), true
			}
			if *field = append(*field, name); !ok {
				return wanting(false, "a string or a list of them")
			}
		}
		return nil
	}
}

// globsOption parts one string at its commas, as #:tools does, unless they may be a glob's.
func globsOption(field *[]string) option {
	return func(v interp.Value) error {
		text, isText := v.Text()
		if !isText || strings.Contains(text, "{") {
			return namesOption(field)(v)
		}
		for glob := range strings.SplitSeq(text, ",") {
			*field = append(*field, strings.TrimSpace(glob))
		}
		return nil
	}
}

func gateOption(c *interp.Call, field **swarm.Gate) option {
	return func(v interp.Value) error {
		command, isText := v.Text()
		if *field = (&swarm.Gate{Command: command}); v.Kind() != interp.KindProcedure {
			return wanting(isText && strings.TrimSpace(command) != "", "a shell command or a procedure")
		}
		in := c.Interp()
		(*field).Check = func(ctx context.Context, answer string) error {
			var arguments []interp.Value
			if v.NeedsArguments() {
				arguments = append(arguments, interp.String(answer))
			}
			return gateVerdict(in.Call(ctx, v, arguments...))
		}
		return nil
	}
}

func gateVerdict(verdict interp.Value, err error) error {
	if e, ok := errors.AsType[*interp.Error](err); ok {
		return cmp.Or(e.Unwrap(), errors.New(e.Message))
	} else if err == nil && !verdict.Truthy() {
		return errors.New("it returned #f")
	}
	return err
}

func wanting(ok bool, want string) error {
	if !ok {
		return errors.New("must be " + want)
	}
	return nil
}

func (*Set) lane(c *interp.Call) (interp.Value, error) {
	l, err := laneOf(c, c.Args)
	if err != nil {
		return interp.Unspecified, fmt.Errorf("lane: %w", err)
	}
	return interp.Opaque(&laneObject{l}), nil
}

func laneOf(c *interp.Call, args []interp.Value) (l swarm.Lane, err error) {
	var name string
	if len(args) < 2 || textOption(&name)(args[0]) != nil {
		return l, errors.New(`give a name and a goal, as in (lane "fix" "Fix the typo in a.txt")`)
	}
	args, err = takeOptions(args[1:], map[string]option{
		"mode": textOption(&l.Mode), "after": namesOption(&l.After), "write-set": globsOption(&l.WriteSet), "gate": gateOption(c, &l.Gate),
		"roadmap-item": textOption(&l.RoadmapItem), "steering": steeringOption(&l.Steering), "unstaged": flagOption(&l.Unstaged),
	})
	if err == nil {
		l.Task, err = taskOf(c, args)
	}
	if l.Name = name; err != nil {
		text, _, _ := strings.Cut(err.Error(), "; call (delegate")
		return l, fmt.Errorf("%s: %s; (doc 'lane) lists the keywords", name, text)
	}
	return l, nil
}

// lanesOf takes lanes, lists of them, and the tables in which a model with native calls writes one.
func lanesOf(c *interp.Call, args []interp.Value) (lanes []swarm.Lane, _ error) {
	for _, arg := range args {
		object, _ := arg.Object()
		items, isList := arg.List()
		var more []swarm.Lane
		var err error
		switch l, isLane := object.(*laneObject); {
		case isLane:
			more = []swarm.Lane{l.Lane}
		case arg.Kind() == interp.KindTable:
			more = make([]swarm.Lane, 1)
			more[0], err = laneOf(c, argumentsIn(arg))
		case isList && !slices.ContainsFunc(items, func(item interp.Value) bool { return item.Kind() == interp.KindPair }):
			more, err = lanesOf(c, items)
		default:
			text, _ := arg.Write(maxDescription)
			err = fmt.Errorf("%s is neither a lane nor one of #:gate, #:steering, #:pool and #:dry-run", text)
		}
		if lanes = append(lanes, more...); err != nil {
			return nil, err
		}
	}
	return lanes, nil
}

func argumentsIn(table interp.Value) []interp.Value {
	args := []interp.Value{interp.Bool(false)}
	entries, _ := table.Entries()
	for _, entry := range entries {
		if key, _ := nameOf(entry[0]); key == "name" {
			args[0] = entry[1]
		} else {
			args = append(args, interp.Keyword(strings.ReplaceAll(key, "_", "-")), entry[1])
		}
	}
	return args
}

func (s *Set) swarm(c *interp.Call) (interp.Value, error) {
	var spec swarm.Swarm
	args, err := takeOptions(c.Args, map[string]option{
		"gate": gateOption(c, &spec.Gate), "steering": steeringOption(&spec.Steering), "dry-run": flagOption(&spec.DryRun),
		"pool": func(v interp.Value) error {
			size, ok := v.Int()
			spec.Pool = int(size)
			return wanting(ok && size > 0 && (!s.Runner.CallerOf(c.Context()).IsModel || spec.Pool <= s.Swarms.Limits.Pool), "a whole number above 0, and for a model at most swarm.pool")
		},
	})
	if err == nil {
		spec.Lanes, err = lanesOf(c, args)
	}
	return s.attempt(c, "swarm", err, func(ctx context.Context) (*swarm.Receipt, error) { return s.Swarms.Run(ctx, spec) })
}

func (s *Set) retrySwarm(c *interp.Call) (interp.Value, error) {
	var how swarm.Retry
	var ids []string
	args, err := takeOptions(c.Args, map[string]option{"lanes": namesOption(&how.Lanes), "dry-run": flagOption(&how.DryRun)})
	if err == nil && (namesOption(&ids)(interp.List(args...)) != nil || len(ids) != 1) {
		err = errors.New("give one receipt or its id, and perhaps #:lanes or #:dry-run")
	}
	return s.attempt(c, "swarm-retry", err, func(ctx context.Context) (*swarm.Receipt, error) {
		id, _, _ := strings.Cut(strings.TrimPrefix(ids[0], "swarm "), ",") // a model has its receipt as text
		return s.Swarms.Retry(ctx, id, how)
	})
}

// attempt gives a script a receipt, and a model its text. It does nothing if the call had a fault.
func (s *Set) attempt(c *interp.Call, name string, fault error, do func(context.Context) (*swarm.Receipt, error)) (interp.Value, error) {
	var receipt *swarm.Receipt
	err := loop.Block(c, func(ctx context.Context) (err error) {
		if err = fault; err == nil {
			receipt, err = do(ctx)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		return nil
	})
	switch {
	case err != nil:
		return interp.Unspecified, err
	case c.Interp() != s.in:
		return interp.String(strings.TrimSpace(receipt.Table(s.Runner.MaxDigestChars) + "\n" + receipt.Diff)), nil
	}
	return interp.Opaque(receiptObject{receipt}), nil
}
