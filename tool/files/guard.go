package files

import (
	"errors"
	"path/filepath"

	"github.com/errand/errand/tool/internal/trust"
)

var (
	errHostLoads = errors.New("is protected, because errand loads it; write somewhere else")
	errGitRuns   = errors.New("is protected, because it decides what git runs; write somewhere else")
	errSecret    = errors.New("may hold secrets, so it cannot be read; do without it (files.allow_secrets in config lifts this)")
)

// checkWritable refuses a file through which a write would change what errand or git does later.
func (o Options) checkWritable(f *file) error {
	path, names := f.path(), f.name+"/"+f.alias
	if trust.PassesThrough(names, trust.HostNames) || o.Protected != nil && trust.Covers(o.Protected(), path) {
		return errHostLoads
	}
	if trust.PassesThrough(names, trust.GitNames) || f.view().InBareRepository(path) ||
		trust.Covers(trust.GitPaths(filepath.Dir(path)), path) {
		return errGitRuns
	}
	return nil
}

func (f *file) hasSecretName() bool {
	return trust.SecretName(f.name) || trust.SecretName(f.alias) ||
		trust.Fold(trust.DotEnv(f.workspace)) == trust.Fold(f.path())
}
