package skills

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/errand/errand/event"
	"github.com/errand/errand/internal/store"
	"github.com/errand/errand/loop"
	"github.com/errand/errand/loop/budget"
	"github.com/errand/errand/loop/memory"
	"github.com/errand/errand/loop/model"
	"github.com/errand/errand/tool"
)

const (
	defaultRecall = 8
	episodeSide   = 10 // entries before the time, and as many after
	episodeLength = 600
	memoryTimeout = 2 * time.Minute // an embedder may have a backlog
)

func (s *Set) memoryTools() []*tool.Tool {
	text := func(name string) []tool.Param { return []tool.Param{{Name: name, Type: tool.String}} }
	tools := []*tool.Tool{
		{Name: "remember", Description: "Store a fact in long-term memory, for later conversations.",
			Params: text("text"), Effect: tool.Indirect, NoValue: true, Run: s.remember},
		{Name: "query", Description: "List the memories that best match a phrase.",
			Params: append(text("phrase"), tool.Param{Name: "limit", Type: tool.Integer, Optional: true}), Effect: tool.Read, Run: s.query},
		{Name: "forget", Description: "Remove the memory that has exactly this text.",
			Params: text("text"), Effect: tool.Indirect, NoValue: true, Run: s.forget},
		{Name: "episodes", Description: `List what was said around a time, such as "2027-01-02 15:04:05".`,
			Params: text("time"), Effect: tool.Read, Run: s.episodes},
	}
	for _, t := range tools {
		t.Cooperative, t.Timeout = true, memoryTimeout
	}
	return tools
}

func (s *Set) openMemory() (*memory.Memory, error) {
	m := &memory.Memory{Store: s.Store, Secrets: &s.Runner.Loop.Events.Secrets}
	if s.Memory.EmbeddingPersona == "" {
		return m, nil
	}
	p, err := s.Runner.Persona(s.Memory.EmbeddingPersona, nil)
	if err == nil {
		err = p.Distrusted("it may not be sent memories")
	}
	if err != nil {
		return nil, fmt.Errorf("memory.embedding_persona: %w", err)
	}
	m.Embedder = &memory.Embedder{Model: p.Model, Embed: func(ctx context.Context, texts []string) (vectors [][]float32, _ error) {
		scope := tool.ScopeOf(ctx)
		call := budget.Call{Run: scope.Run, Workspace: scope.Workspace, Persona: p, Input: model.EstimateTokens(strings.Join(texts, " ")), Embedding: true}
		err := s.Runner.CallerOf(ctx).Thread.Spend(ctx, call, func(int) (usage event.Usage, err error) {
			vectors, usage, err = s.Runner.Client.Embed(ctx, loop.EndpointOf(p), texts)
			return usage, err
		})
		return vectors, err
	}}
	return m, nil
}

// shelf returns the workspace whose memories a call may see, or "" for all.
func (s *Set) shelf(ctx context.Context) string {
	if s.Memory.Shared {
		return ""
	}
	return store.Place(tool.ScopeOf(ctx).Workspace)
}

func (s *Set) remember(ctx context.Context, args tool.Args) (any, error) {
	m, err := s.memory()
	if err == nil {
		_, err = m.Remember(ctx, store.Place(tool.ScopeOf(ctx).Workspace), args.String("text"))
	}
	return nil, err
}

func (s *Set) query(ctx context.Context, args tool.Args) (any, error) {
	m, err := s.memory()
	if err != nil {
		return nil, err
	}
	entries, err := m.Query(ctx, s.shelf(ctx), args.String("phrase"), int(args.Int("limit", defaultRecall)))
	if errors.Is(err, memory.ErrPartial) {
		s.Warn("query: " + err.Error())
		err = nil
	}
	texts := make([]any, len(entries))
	for i, entry := range entries {
		texts[i] = entry.Text
	}
	return texts, err
}

func (s *Set) forget(ctx context.Context, args tool.Args) (any, error) {
	m, err := s.memory()
	if err != nil {
		return nil, err
	}
	found, err := m.Forget(ctx, s.shelf(ctx), args.String("text"))
	if err == nil && !found {
		err = errors.New("no memory has exactly that text; find it with query")
	}
	return nil, err
}

func (s *Set) episodes(ctx context.Context, args tool.Args) (any, error) {
	at, err := ParseTime(args.String("time"))
	if err != nil {
		return nil, err
	}
	messages, err := s.Store.Around(ctx, s.shelf(ctx), at, episodeSide, string(loop.Asked), string(loop.Told))
	lines := make([]any, len(messages))
	for i, m := range messages {
		lines[i] = m.At.Format(time.DateTime) + " " + m.Role + ": " + loop.Line(m.Text, episodeLength, &s.Runner.Loop.Events.Secrets)
	}
	return lines, err
}

// ParseTime reads a local time, with or without its seconds or its time of day, or one in RFC 3339.
func ParseTime(text string) (time.Time, error) {
	for _, layout := range []string{time.DateTime, "2006-01-02T15:04:05", "2006-01-02 15:04", time.DateOnly, time.RFC3339} {
		if at, err := time.ParseInLocation(layout, strings.Trim(text, " []"), time.Local); err == nil {
			return at, nil
		}
	}
	return time.Time{}, errors.New(`write the time like "2027-01-02 15:04:05"`)
}
