package files

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/errand/errand/tool"
)

func list(ctx context.Context, t tree, args tool.Args) (any, error) {
	s, err := t.selectFiles(args.String("glob"))
	if err != nil {
		return nil, err
	}
	defer s.root.Close()
	if s.single() {
		return []any{s.name}, nil
	}
	var mu sync.Mutex
	var paths []string
	err = s.walk(ctx, func(_ context.Context, e entry) error {
		mu.Lock()
		defer mu.Unlock()
		if paths = append(paths, e.path); len(paths) > maxResults {
			return fmt.Errorf("there are more than %d files; give a folder or a narrower glob", maxResults)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	slices.Sort(paths)
	result := make([]any, len(paths))
	for i, path := range paths {
		result[i] = path
	}
	return result, nil
}
