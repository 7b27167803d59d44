// Package mcp offers the tools of a Model Context Protocol server as errand's own.
package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/errand/errand/event"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/tool"
)

const (
	defaultTimeout = 60 * time.Second
	maxPages       = 1000 // of a list of tools, whose cursors may go round in a circle
)

var errClosed = errors.New("the connection is closed for good")

// Options are what a server needs of its host. Every field may be left empty.
type Options struct {
	// Getenv looks up PATH, HOME, the locale, and the variables that the server's settings name.
	Getenv func(name string) string
	// Secrets learns the server's tokens.
	Secrets *event.Secrets
	// Workspace is what {workspace} stands for. No command is looked for in it.
	Workspace string
}

// A Server is an MCP server that is started, or connected to, when it is first needed and again
// after it has ended. It is safe for concurrent use.
type Server struct {
	name    string
	config  config.MCPServer
	options Options
	timeout time.Duration

	life  context.Context // ends with Close
	end   context.CancelCauseFunc
	turn  chan struct{} // a lock on current that a cancelled caller need not wait for
	links sync.WaitGroup

	current *link
}

// New returns the server that settings describe. It starts nothing.
func New(name string, settings config.MCPServer, o Options) *Server {
	if o.Getenv == nil {
		o.Getenv = func(string) string { return "" }
	}
	o.Secrets = cmp.Or(o.Secrets, &event.Secrets{})
	s := &Server{
		name: name, config: settings, options: o, turn: make(chan struct{}, 1),
		timeout: cmp.Or(time.Duration(settings.TimeoutSeconds)*time.Second, defaultTimeout),
	}
	s.life, s.end = context.WithCancelCause(context.Background())
	s.learnSecrets()
	return s
}

// Tools returns the server's tools, each named NAME.tool.
func (s *Server) Tools(ctx context.Context) ([]*tool.Tool, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, s.timeout,
		fmt.Errorf("no answer within %s; check its settings, or raise mcp.%s.timeout_seconds", s.timeout, s.name))
	defer cancel()
	var listed []*sdk.Tool
	err := s.use(ctx, func(ctx context.Context, session *sdk.ClientSession) (err error) {
		listed, err = list(ctx, session)
		return err
	})
	if err != nil {
		return nil, err
	}
	return s.adapt(listed), nil
}

func list(ctx context.Context, session *sdk.ClientSession) (tools []*sdk.Tool, _ error) {
	cursor := ""
	for range maxPages {
		page, err := session.ListTools(ctx, &sdk.ListToolsParams{Cursor: cursor})
		if err != nil {
			return nil, err
		}
		tools = append(tools, page.Tools...)
		if cursor = page.NextCursor; cursor == "" {
			return tools, nil
		}
	}
	return nil, errors.New("its list of tools never ends")
}

// Close cancels the calls under way, and returns once the server's processes have ended.
func (s *Server) Close() error {
	s.end(errClosed)
	s.turn <- struct{}{} // whoever takes it next sees that life has ended
	<-s.turn
	s.links.Wait()
	return nil
}

// use makes a request of the server. Its errors name the server.
func (s *Server) use(ctx context.Context, request func(context.Context, *sdk.ClientSession) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(s.life, func() { cancel(errClosed) })()

	err := s.try(ctx, request)
	if errors.Is(err, errSessionLost) { // the request was turned away unread, so it is not run twice
		err = s.try(ctx, request)
	}
	if err != nil {
		return fmt.Errorf("MCP server %s: %w", s.name, err)
	}
	return nil
}

func (s *Server) try(ctx context.Context, request func(context.Context, *sdk.ClientSession) error) error {
	l, err := s.connected(ctx)
	if err != nil {
		return err
	}
	if err := request(ctx, l.session); err != nil {
		return s.explain(ctx, l, err)
	}
	return nil
}

// connected returns the live link, which it opens if there is none.
func (s *Server) connected(ctx context.Context) (*link, error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if err := cmp.Or(context.Cause(s.life), context.Cause(ctx)); err != nil {
		return nil, err
	}
	if s.current == nil || s.current.life.Err() != nil {
		l, err := s.open(ctx)
		if err != nil {
			return nil, err
		}
		s.current = l
	}
	return s.current, nil
}
