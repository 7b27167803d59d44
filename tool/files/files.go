// Package files provides the tools that list, search, read and change files in a workspace.
//
// The workspace comes from each call's [tool.Scope]. No path leaves it, and no write changes what
// the host loads or what git runs. Errors are written for a model: they name a file as the caller
// did, and never show where the workspace is.
package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"github.com/errand/errand/tool"
	"github.com/errand/errand/tool/stage"
)

// DefaultMaxBytes is the size of the largest file that is read or written, unless Options say otherwise.
const DefaultMaxBytes = 10 << 20

// maxResults is the most paths or lines that one call returns.
const maxResults = 100_000

// Options are the host's rules for the file tools.
type Options struct {
	// Protected returns the files and folders that the host loads, which need not exist. It is
	// called before every write, perhaps concurrently, so the list may grow. It may be nil.
	Protected func() []string
	// AllowSecrets holds [path.Match] patterns of secret files that may be read all the same. Each
	// is tried on a file's name and on its path in the workspace.
	AllowSecrets []string
	// MaxBytes is the size limit. Zero means DefaultMaxBytes.
	MaxBytes int64
}

// Tools returns read-file, list-files, grep, write-file, append-file and edit-file.
func Tools(o Options) []*tool.Tool {
	o.MaxBytes = cmp.Or(o.MaxBytes, DefaultMaxBytes)
	path, text := tool.Param{Name: "path", Type: tool.String}, tool.Param{Name: "text", Type: tool.String}
	return []*tool.Tool{{
		Name:        "read-file",
		Description: "Return the text of a file, or only its lines start to end.",
		Params: []tool.Param{
			path,
			{Name: "start", Type: tool.Integer, Optional: true},
			{Name: "end", Type: tool.Integer, Optional: true},
		},
		Effect: tool.Read,
		Run:    onFile(o.read),
	}, {
		Name:        "list-files",
		Description: `List all files, or those in a folder or like "*.md".`,
		Params:      []tool.Param{{Name: "glob", Type: tool.String, Optional: true}},
		Effect:      tool.Read,
		Run:         inTree(list),
	}, {
		Name:        "grep",
		Description: "Find the lines that match a regex, in all files or a path or glob.",
		Params: []tool.Param{
			{Name: "pattern", Type: tool.String},
			{Name: "path", Type: tool.String, Optional: true},
			{Name: "ignore-case", Type: tool.Boolean, Optional: true},
		},
		Effect: tool.Read,
		Run:    inTree(o.grep),
	}, {
		Name:        "write-file",
		Description: "Create or replace a file with the text.",
		Params:      []tool.Param{path, text},
		NoValue:     true,
		Reach:       tool.Workspace,
		Run:         onFile(o.changing(o.write)),
	}, {
		Name:        "append-file",
		Description: "Add the text and a newline to the end of a file.",
		Params:      []tool.Param{path, text},
		NoValue:     true,
		Reach:       tool.Workspace,
		Run:         onFile(o.changing(o.append)),
	}, {
		Name:        "edit-file",
		Description: "Replace the one exact match of old in a file with new.",
		Params:      []tool.Param{path, {Name: "old", Type: tool.String}, {Name: "new", Type: tool.String}},
		NoValue:     true,
		Reach:       tool.Workspace,
		Run:         onFile(o.changing(o.edit)),
	}}
}

// An action works on the file that a call names. Its errors continue a sentence that opens with
// that name.
type action func(ctx context.Context, f *file, args tool.Args) (any, error)

func inTree(run func(context.Context, tree, tool.Args) (any, error)) func(context.Context, tool.Args) (any, error) {
	return func(ctx context.Context, args tool.Args) (any, error) {
		t := tree{tool.ScopeOf(ctx).Workspace, stage.Of(ctx)}
		unlock, err := t.stage.Lock(ctx, t.workspace)
		if err != nil {
			return nil, err
		}
		defer unlock()
		return run(ctx, t, args)
	}
}

func onFile(act action) func(context.Context, tool.Args) (any, error) {
	return inTree(func(ctx context.Context, t tree, args tool.Args) (any, error) {
		path := args.String("path")
		f, err := t.locate(path)
		if err != nil {
			return nil, err
		}
		defer f.root.Close()
		value, err := act(ctx, f, args)
		if err != nil {
			return nil, fmt.Errorf("%q %w", path, plain(err))
		}
		return value, nil
	})
}

// plain rewords the system's errors, which hold the host's paths around their cause.
func plain(err error) error {
	cause := err
	for errors.Unwrap(cause) != nil {
		cause = errors.Unwrap(cause)
	}
	switch {
	case errors.Unwrap(err) == nil:
		return err
	case errors.Is(err, fs.ErrNotExist):
		return errors.New("does not exist; check the name, which is relative to the workspace")
	case errors.Is(err, syscall.ENOTDIR), errors.Is(err, fs.ErrExist):
		return errors.New("has a file where it needs a folder; use another path")
	}
	return fmt.Errorf("cannot be used: %w", cause)
}
