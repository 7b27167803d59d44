package lua

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/errand/errand/bridge/lua/internal/lua51"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/netguard"
	"github.com/errand/errand/tool"
)

const (
	loadTimeout = 10 * time.Second
	maxIdle     = 64 // states of one plugin
)

var systemUse = regexp.MustCompile(`global '(io|os|require|package|dofile|loadfile)' \(a nil value\)$`)

// A plugin is one compiled file, and the states that it runs in.
type plugin struct {
	host      *Host
	file      File
	config    config.Plugin
	code      *lua.FunctionProto
	transport http.RoundTripper

	mu         sync.Mutex
	idle       []*state
	registered []string // by the first state, which later ones must match
	closed     bool
}

func (h *Host) newPlugin(file File) (*plugin, error) {
	p := &plugin{host: h, file: file, config: h.Config[file.Name()], transport: h.Transport}
	var err error
	if p.transport == nil {
		if p.transport, err = netguard.NewTransport(p.config.Hosts); err != nil {
			return nil, fmt.Errorf("plugins.%s.hosts: %w", file.Name(), err)
		}
	}
	// Errors reach models, so they name the file without its folder.
	p.code, err = lua51.Compile(filepath.Base(file.Path), file.Text)
	return p, err
}

// A state is a plugin in one Lua state, which serves one call at a time.
type state struct {
	*plugin
	l *lua.LState
	marks
	tools  []toolDefinition
	hooks  []hookDefinition
	loaded bool
	broken bool // it was stopped at some arbitrary point
}

func (p *plugin) newState(ctx context.Context) (*state, error) {
	s := p.blankState()
	ctx, cancel := context.WithTimeoutCause(ctx, loadTimeout, fmt.Errorf("loading took more than %s", loadTimeout))
	defer cancel()
	_, _, err := s.call(ctx, s.l.NewFunctionFromProto(p.code))
	if s.loaded = true; err == nil && !p.matches(s) {
		err = fmt.Errorf("%s %w", p.code.SourceName, errUnsteady)
	}
	if err != nil {
		s.l.Close()
		return nil, err
	}
	return s, nil
}

func (p *plugin) blankState() *state {
	s := &state{plugin: p}
	s.l = lua51.NewState(lua51.Options{
		System: p.config.System,
		Print:  func(_ *lua.LState, line string) { p.host.Log(p.file.Name(), line) },
	})
	s.marks = newMarks(s.l)
	s.l.SetGlobal("errand", s.library())
	return s
}

func (p *plugin) matches(s *state) bool {
	names := []string{}
	for _, d := range s.tools {
		names = append(names, d.Name)
	}
	for _, d := range s.hooks {
		names = append(names, momentNames[d.moment])
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.registered == nil {
		p.registered = names
	}
	return slices.Equal(p.registered, names)
}

// use runs work on a state that nothing else is using.
func (p *plugin) use(ctx context.Context, work func(*state) error) (err error) {
	var s *state
	p.mu.Lock()
	if n := len(p.idle); n > 0 {
		s, p.idle = p.idle[n-1], p.idle[:n-1]
	}
	p.mu.Unlock()
	if s == nil {
		if s, err = p.newState(ctx); err != nil {
			return err
		}
	}
	defer p.release(s)
	return work(s)
}

func (p *plugin) release(s *state) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s.broken || p.closed || len(p.idle) == maxIdle {
		s.l.Close()
	} else {
		p.idle = append(p.idle, s)
	}
}

func (p *plugin) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range p.idle {
		s.l.Close()
	}
	p.idle, p.closed = nil, true
	if own, ok := p.transport.(*http.Transport); ok && p.host.Transport == nil {
		own.CloseIdleConnections()
	}
}

// call calls a Lua function under ctx, and returns its first two results.
func (s *state) call(ctx context.Context, fn *lua.LFunction, args ...lua.LValue) (first, second lua.LValue, _ error) {
	s.l.SetContext(ctx)
	defer s.l.RemoveContext()
	push(s.l, fn)
	err := lua51.Call(s.l, push(s.l, args...), 2)
	if err == nil {
		first, second = s.l.Get(-2), s.l.Get(-1)
		s.l.Pop(2)
		return first, second, nil
	}
	failure, ok := errors.AsType[*lua.ApiError](err)
	if !ok {
		return nil, nil, err
	}
	s.broken = ctx.Err() != nil || failure.Type == lua.ApiErrorPanic
	if cause := context.Cause(ctx); cause != nil {
		return nil, nil, fmt.Errorf("%s %w", s.placeOf(failure), cause)
	}
	message := s.text(failure.Object)
	if !strings.HasPrefix(message, s.code.SourceName+":") {
		message = s.placeOf(failure) + " " + message
	}
	if !s.config.System && systemUse.MatchString(message) {
		message += "; only a plugin with system = true in its config has it"
	}
	return nil, nil, errors.New(message)
}

// placeOf returns the plugin's innermost line in a traceback, as "file:line:".
func (s *state) placeOf(failure *lua.ApiError) string {
	place := s.code.SourceName + ":"
	if _, rest, found := strings.Cut(failure.StackTrace, "\t"+place); found {
		line, _, _ := strings.Cut(rest, ":")
		place += line + ":"
	}
	return place
}

// text shows a value in a message: a string as it is, and a table as JSON.
func (s *state) text(v lua.LValue) string {
	if data, err := s.export(v); err == nil && v != lua.LNil {
		return show(data)
	}
	return v.String()
}

// show is text for plain data.
func show(data any) string {
	if text, ok := data.(string); ok {
		return text
	}
	if text, err := tool.EncodeJSON(data, false); err == nil {
		return text
	}
	return fmt.Sprint(data)
}
