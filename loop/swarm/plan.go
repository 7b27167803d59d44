package swarm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

const (
	maxLanes      = 1000
	maxNameLength = 64
)

// plan checks a swarm, and returns its lanes with each after those that it follows.
func plan(spec Swarm) ([]*lane, error) {
	switch {
	case len(spec.Lanes) == 0 || len(spec.Lanes) > maxLanes:
		return nil, fmt.Errorf("a swarm has from 1 to %d lanes, and this one has %d", maxLanes, len(spec.Lanes))
	case spec.Pool < 0:
		return nil, errors.New("the pool is negative")
	}
	lanes, named := make([]*lane, len(spec.Lanes)), map[string]*lane{}
	for i, given := range spec.Lanes {
		l := &lane{Lane: given}
		switch {
		case l.Name == "" || len(l.Name) > maxNameLength || strings.ContainsFunc(l.Name, func(r rune) bool { return !unicode.IsPrint(r) }):
			return nil, fmt.Errorf("the name of a lane is one line of up to %d characters, which that of lane %d is not", maxNameLength, i)
		case named[l.Name] != nil:
			return nil, fmt.Errorf("two lanes are named %s", l.Name)
		}
		if err := l.check(); err != nil {
			return nil, fmt.Errorf("lane %s: %w", l.Name, err)
		}
		lanes[i], named[l.Name] = l, l
	}
	for _, l := range lanes {
		for _, name := range l.After {
			earlier := named[name]
			if i, err := strconv.Atoi(strings.TrimPrefix(name, "#")); earlier == nil && err == nil && i >= 0 && i < len(lanes) {
				earlier = lanes[i]
			}
			if earlier == nil {
				return nil, fmt.Errorf("lane %s is after %q, which is no lane of this swarm", l.Name, name)
			}
			l.follow(earlier)
		}
	}
	return inOrder(lanes)
}

func (l *lane) check() (err error) {
	l.Mode, l.After = modeOf(string(l.Mode)), slices.Clone(l.After)
	if err := l.readTags(); err != nil {
		return err
	}
	switch l.Mode = cmp.Or(l.Mode, Mutation); {
	case !slices.Contains(modes, l.Mode):
		return fmt.Errorf("the mode %q is none of %s", l.Mode, strings.Trim(fmt.Sprint(modes), "[]"))
	case l.Workspace != "":
		return errors.New("a lane works in its swarm's workspace")
	}
	l.globs, err = globsOf(l.WriteSet)
	return err
}

func modeOf(text string) Mode {
	return Mode(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(text)), "_", "-"))
}

func (l *lane) follow(earlier *lane) {
	if !slices.Contains(l.after, earlier) {
		l.after = append(l.after, earlier)
	}
}

// inOrder sorts lanes and notes the ancestors of each, or names a cycle.
func inOrder(lanes []*lane) (sorted []*lane, _ error) {
	placed := map[*lane]bool{}
	var place func(l *lane, way []*lane) error
	place = func(l *lane, way []*lane) error {
		if placed[l] {
			return nil
		} else if at := slices.Index(way, l); at >= 0 {
			return fmt.Errorf("the lanes form a cycle: %s", strings.Join(namesOf(append(way[at:], l)), " is after "))
		}
		l.ancestors = map[*lane]bool{}
		for _, earlier := range l.after {
			if err := place(earlier, append(way, l)); err != nil {
				return err
			}
			l.ancestors[earlier] = true
			for ancestor := range earlier.ancestors {
				l.ancestors[ancestor] = true
			}
		}
		placed[l], sorted = true, append(sorted, l)
		return nil
	}
	for _, l := range lanes {
		if err := place(l, nil); err != nil {
			return nil, err
		}
	}
	return sorted, nil
}

func namesOf(lanes []*lane) []string {
	names := make([]string, len(lanes))
	for i, l := range lanes {
		names[i] = l.Name
	}
	return names
}
