// Package lua loads plugins: Lua files that add tools and hooks.
//
// A plugin is compiled once and runs in as many states as there are calls at a
// time, so calls never wait for each other.
package lua

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/errand/errand/event"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/store"
	"github.com/errand/errand/tool"
)

// A Host is what plugins can reach. Every field but Transport must be set.
type Host struct {
	Funnel   *tool.Funnel
	Store    *store.Store
	Secrets  *event.Secrets
	Config   map[string]config.Plugin // by the plugin's name
	Getenv   func(name string) string
	Log      func(plugin, line string)
	Reserved func(name string) bool // that no plugin's tool may have
	// Transport, if set, replaces the network and the address rule.
	Transport http.RoundTripper
}

// A File is a plugin's source.
type File struct {
	Path string // its last part names the plugin
	Text string
}

// Name is what config calls the plugin.
func (f File) Name() string { return strings.TrimSuffix(filepath.Base(f.Path), filepath.Ext(f.Path)) }

// ReadFiles reads the plugins at paths, each a file or a folder of them.
func ReadFiles(paths []string) ([]File, error) {
	var files []File
	var read []os.FileInfo
	for _, path := range paths {
		names, err := filesAt(path)
		if err != nil {
			return nil, fmt.Errorf("reading plugins: %w", err)
		}
		for _, name := range names {
			info, err := os.Stat(name)
			if err == nil && slices.ContainsFunc(read, func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
				continue
			}
			data, err := os.ReadFile(name)
			if err != nil {
				return nil, fmt.Errorf("reading a plugin: %w", err)
			}
			// A file of annotations for editors may lie among plugins.
			if text := config.Text(data); !strings.HasPrefix(text, "---@meta") {
				files, read = append(files, File{name, text}), append(read, info)
			}
		}
	}
	return files, nil
}

func filesAt(path string) ([]string, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, err
	}
	entries, err := os.ReadDir(path)
	var names []string
	for _, entry := range entries {
		name := strings.ToLower(entry.Name())
		if strings.HasSuffix(name, ".lua") && !strings.HasSuffix(name, "_test.lua") && name[0] != '.' && !entry.IsDir() {
			names = append(names, filepath.Join(path, entry.Name()))
		}
	}
	return names, err
}

// Plugins are some plugins, loaded. They are safe for concurrent use.
type Plugins struct {
	plugins []*plugin
	tools   []*tool.Tool
	hooks   [momentCount][]*hook
}

// Load runs each file to learn its tools and hooks. If one fails, none is loaded.
func (h *Host) Load(ctx context.Context, files []File) (*Plugins, error) {
	all := &Plugins{}
	for _, file := range files {
		if err := all.add(ctx, h, file); err != nil {
			all.Close()
			return nil, err
		}
	}
	return all, nil
}

func (all *Plugins) add(ctx context.Context, h *Host, file File) error {
	for _, other := range all.plugins {
		if other.file.Name() == file.Name() {
			return fmt.Errorf("two plugins are called %s: %s and %s; rename one", file.Name(), other.file.Path, file.Path)
		}
	}
	p, err := h.newPlugin(file)
	if err != nil {
		return err
	}
	first, err := p.newState(ctx)
	if err != nil {
		return err
	}
	defer p.release(first)
	all.plugins = append(all.plugins, p)
	for _, d := range first.tools {
		if i := slices.IndexFunc(all.tools, func(t *tool.Tool) bool { return t.Name == d.Name }); i >= 0 {
			return fmt.Errorf("%s a plugin already has a tool called %s; rename one", d.where, d.Name)
		}
		if h.Reserved(d.Name) {
			return fmt.Errorf("%s the name %s is reserved; give the tool another", d.where, d.Name)
		}
		all.tools = append(all.tools, d.Tool)
	}
	for i, d := range first.hooks {
		all.hooks[d.moment] = append(all.hooks[d.moment], &hook{p, i, d.moment})
	}
	return nil
}

// Tools returns the plugins' tools.
func (all *Plugins) Tools() []*tool.Tool { return all.tools }

// Close frees what the plugins hold. Calls that are under way still finish.
func (all *Plugins) Close() {
	for _, p := range all.plugins {
		p.close()
	}
}

var errUnsteady = errors.New("registers other tools or hooks each time it runs; it must always register the same")
