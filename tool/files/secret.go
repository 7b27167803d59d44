package files

import (
	"bytes"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var errSecret = errors.New("may hold secrets, so it cannot be read; do without it (files.allow_secrets in config lifts this)")

// Patterns for the folded names of the usual secret files, of those that only look like them, and of
// the folders that hold nothing else.
var (
	secretFiles = []string{
		".env", ".env.*", ".env-*", ".env_*", ".env~", "*.env", ".envrc",
		"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "*.key", "*.p12", "*.pfx", "*.ppk",
		".netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials",
	}
	publicFiles   = []string{"*.example", "*.sample", "*.template", "*.dist", "example.env", "sample.env", "*.pub"}
	secretFolders = []string{".ssh", ".gnupg", ".aws", ".kube"}
)

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // a malformed pattern matches nothing
		return matched
	})
}

func (f *file) hasSecretName() bool {
	// A project's .env is often a link to a file with a harmless name.
	return secretName(f.name) || secretName(f.alias) || fold(resolve(f.workspace+"/.env")) == fold(f.path())
}

func secretName(name string) bool {
	parts := strings.Split(fold(name), "/")
	folders, base := parts[:len(parts)-1], parts[len(parts)-1]
	if matchesAny(publicFiles, base) {
		return false
	}
	return matchesAny(secretFiles, base) ||
		slices.ContainsFunc(folders, func(folder string) bool { return slices.Contains(secretFolders, folder) })
}

// allowsSecret goes by the file's own name, so that a link with an allowed name opens nothing.
func (o Options) allowsSecret(f *file) bool {
	return matchesAny(o.AllowSecrets, f.name) || matchesAny(o.AllowSecrets, path.Base(f.name))
}

// privateKey matches an armoured key, also inside a JSON string. It needs key material after the
// header, so that source code that only mentions one stays readable.
var privateKey = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY( BLOCK)?-----(\s|\\[rn]|[\w-]+: .*)+[A-Za-z0-9+/]{40}`)
})

func holdsPrivateKey(data []byte) bool {
	return bytes.Contains(data, []byte("PRIVATE KEY")) && privateKey().Match(data)
}
