package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// A link is one session with a server.
type link struct {
	session *sdk.ClientSession
	process *process        // nil over HTTP
	life    context.Context // when it ends, the link is taken down
	end     context.CancelFunc
}

// lastHandshake is the last version of the protocol whose sessions start with "initialize".
const lastHandshake = "2025-11-25"

var errNoHandshake = errors.New("it refuses the handshake")

// open starts a session. The caller holds s.turn.
func (s *Server) open(ctx context.Context) (*link, error) {
	// The SDK would try the newest protocol first, at which older servers on stdio hang or exit.
	if s.config.URL == "" {
		if l, err := s.openWith(ctx, lastHandshake); !errors.Is(err, errNoHandshake) {
			return l, err
		}
	}
	return s.openWith(ctx, "")
}

// openWith asks for a version of the protocol, or for the newest if that is empty.
func (s *Server) openWith(ctx context.Context, version string) (*link, error) {
	l := &link{}
	transport, release, err := s.transport(l)
	if err != nil {
		return nil, err
	}
	// No capabilities: a server gets no roots, no model and no questions to the user.
	client := sdk.NewClient(&sdk.Implementation{Name: "errand", Version: "1"}, &sdk.ClientOptions{Capabilities: &sdk.ClientCapabilities{}})
	if l.session, err = client.Connect(ctx, transport, &sdk.ClientSessionOptions{ProtocolVersion: version}); err != nil {
		release()
		if ctx.Err() != nil {
			return nil, s.withOutput(l, context.Cause(ctx))
		}
		if _, answered := errors.AsType[*jsonrpc.Error](err); answered && version != "" {
			return nil, errNoHandshake
		}
		if l.process != nil {
			return nil, s.withOutput(l, fmt.Errorf("it did not start (%s); check command and args in [mcp.%s]", s.fate(l, err), s.name))
		}
		return nil, s.httpFailure(err)
	}
	l.life, l.end = context.WithCancel(s.life)
	s.links.Go(func() {
		_ = l.session.Wait() // the calls that it failed report why
		l.end()
	})
	s.links.Go(func() {
		<-l.life.Done()
		if l.process != nil {
			l.process.stop() // first, since the session waits for writes that a stuck server never reads
		}
		l.session.Close()
		release()
	})
	return l, nil
}

// transport returns the way to the server, and a function that frees what it holds.
func (s *Server) transport(l *link) (_ sdk.Transport, release func(), err error) {
	if s.config.URL != "" {
		return s.httpTransport()
	}
	if l.process, err = s.start(); err != nil {
		return nil, nil, err
	}
	return &sdk.IOTransport{Reader: l.process.messages, Writer: l.process.stdin}, l.process.stop, nil
}

// explain turns a request's failure into its cause and cure, and ends a link that is of no more use.
func (s *Server) explain(ctx context.Context, l *link, err error) error {
	refusal, answered := errors.AsType[*jsonrpc.Error](err)
	switch {
	case ctx.Err() != nil:
		return s.withOutput(l, context.Cause(ctx))
	case errors.Is(err, errSessionLost):
		l.end()
		return errSessionLost
	case l.process == nil && failedInTransit(err):
		return s.httpFailure(err)
	case answered && !errors.Is(err, sdk.ErrConnectionClosed):
		return errors.New(s.brief(refusal.Message))
	}
	// A broken session fails its calls just before it ends. One that only sent nonsense goes on.
	select {
	case <-l.life.Done():
		return s.withOutput(l, fmt.Errorf("it stopped (%s), and the call may or may not have taken effect; the next call starts afresh", s.fate(l, err)))
	case <-time.After(time.Second):
		return errors.New(s.brief(err.Error()))
	}
}

// fate says how a broken link ended: as its process did, if that failed by itself, or else with err.
func (s *Server) fate(l *link, err error) string {
	if l.process != nil {
		l.process.stop()
		if errors.Is(err, io.EOF) || errors.Is(err, syscall.EPIPE) || errors.Is(err, os.ErrClosed) {
			return l.process.cmd.ProcessState.String()
		}
	}
	return s.brief(err.Error())
}

// withOutput adds the last lines that the link's process logged.
func (s *Server) withOutput(l *link, err error) error {
	if l.process != nil {
		if output := l.process.log.last(s.options.Secrets); output != "" {
			return fmt.Errorf("%w\nits last output:\n%s", err, output)
		}
	}
	return err
}
