package tool

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Source supplies tools that are costly to get, when one of them is first wanted.
type Source struct {
	// Name is that of its one tool or, if it ends in a dot, the start of all its tools' names.
	Name string
	// Tools may be called concurrently. It is asked again only after it has failed.
	Tools func(ctx context.Context) ([]*Tool, error)
}

func (s *Source) supplies(name string) bool {
	return name == s.Name || strings.HasSuffix(s.Name, ".") && strings.HasPrefix(name, s.Name)
}

// A catalogue is all that a funnel holds. It is replaced, never changed.
type catalogue struct {
	fixed, plugins []*Tool
	hooks          Hooks
	sources        []*Source // that have not been asked yet
	byName         map[string]*Tool
}

func (c *catalogue) tools() []*Tool { return slices.Concat(c.fixed, c.plugins) }

// change replaces the catalogue with an edited copy, unless that is not valid.
func (f *Funnel) change(edit func(*catalogue)) error {
	f.changing.Lock()
	defer f.changing.Unlock()
	c := *f.catalogue.Load()
	edit(&c)
	c.byName = map[string]*Tool{}
	for _, t := range c.tools() {
		if err := t.Validate(); err != nil {
			return fmt.Errorf("tool %q: %w", t.Name, err)
		}
		if c.byName[t.Name] != nil || c.sourceOf(t.Name) != nil {
			return fmt.Errorf("tool %q is defined twice", t.Name)
		}
		c.byName[t.Name] = t
	}
	f.catalogue.Store(&c)
	return nil
}

func (c *catalogue) sourceOf(name string) *Source {
	if i := slices.IndexFunc(c.sources, func(s *Source) bool { return s.supplies(name) }); i >= 0 {
		return c.sources[i]
	}
	return nil
}

// Validate reports what a funnel would refuse in the description.
func (t *Tool) Validate() error {
	if t.Name == "" || t.Run == nil {
		return errors.New("a tool needs a Name and a Run function")
	}
	for i, p := range t.Params {
		switch {
		case p.Name == "" || slices.ContainsFunc(t.Params[:i], func(q Param) bool { return sameName(p.Name, q.Name) }):
			return fmt.Errorf("parameter %d needs a name of its own", i+1)
		case p.Type.noun() == "":
			return fmt.Errorf("parameter %s has the unknown type %q", p.Name, p.Type)
		case i > 0 && t.Params[i-1].Optional && !p.Optional:
			return fmt.Errorf("required parameter %s follows an optional one", p.Name)
		}
	}
	return nil
}

// CheckName accepts what reads as one word in Scheme, and in a model's native calls.
func CheckName(name string) error {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	if name == "" || len(name) > 64 || !strings.Contains(letters, name[:1]) || strings.Trim(name, letters+"0123456789-_") != "" {
		return fmt.Errorf("%q is not a name; start with a letter, and use up to 64 letters, digits, - and _", name)
	}
	return nil
}

// AddSources adds tools that are fetched on first use.
func (f *Funnel) AddSources(sources ...*Source) error {
	return f.change(func(c *catalogue) { c.sources = slices.Concat(c.sources, sources) })
}

// Swap puts one tool in the place of another. Either may be nil, to add or to remove.
func (f *Funnel) Swap(old, t *Tool) error {
	return f.change(func(c *catalogue) {
		c.fixed = slices.DeleteFunc(append(slices.Clone(c.fixed), t), func(other *Tool) bool { return other == old || other == nil })
	})
}

// SetPlugins replaces the plugins' tools and hooks, which may be nil. Calls under way keep the old ones.
func (f *Funnel) SetPlugins(tools []*Tool, hooks Hooks) error {
	return f.change(func(c *catalogue) { c.plugins, c.hooks = tools, hooks })
}

// IsFixed reports whether a name belongs to a tool that is not a plugin's.
func (f *Funnel) IsFixed(name string) bool {
	c := f.catalogue.Load()
	return c.sourceOf(name) != nil || slices.ContainsFunc(c.fixed, func(t *Tool) bool { return t.Name == name })
}

// Tools returns every tool but those of sources that have not been asked yet.
func (f *Funnel) Tools() []*Tool { return f.catalogue.Load().tools() }

// Names returns the tools' names, with NAME.* for those of a source that has not been asked yet.
func (f *Funnel) Names() []string {
	c := f.catalogue.Load()
	var names []string
	for _, t := range c.tools() {
		names = append(names, t.Name)
	}
	for _, s := range c.sources {
		names = append(names, strings.Replace(s.Name, ".", ".*", 1))
	}
	return names
}

// Lookup returns the named tool, if the funnel already has it.
func (f *Funnel) Lookup(name string) (*Tool, bool) {
	t, ok := f.catalogue.Load().byName[name]
	return t, ok
}

// Find is Lookup that first asks the name's source, if need be. It returns nil if there is no such tool.
func (f *Funnel) Find(ctx context.Context, name string) (*Tool, error) {
	if source := f.catalogue.Load().sourceOf(name); source != nil {
		tools, err := source.Tools(ctx)
		if err != nil {
			return nil, err
		}
		err = f.change(func(c *catalogue) {
			if i := slices.Index(c.sources, source); i >= 0 { // else another caller was quicker
				c.fixed, c.sources = slices.Concat(c.fixed, tools), slices.Concat(c.sources[:i], c.sources[i+1:])
			}
		})
		if err != nil {
			return nil, err
		}
	}
	t, _ := f.Lookup(name)
	return t, nil
}
