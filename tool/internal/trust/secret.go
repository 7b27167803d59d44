package trust

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// The folded names of the usual secret files, of those that only look like them, and of the folders
// that hold nothing else. A star stands only at the start or the end.
var (
	secretFiles = []string{
		".env", ".env.*", ".env-*", ".env_*", ".env~", "*.env", ".envrc",
		"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "*.key", "*.p12", "*.pfx", "*.ppk",
		".netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials",
	}
	publicFiles   = []string{"*.example", "*.sample", "*.template", "*.dist", "example.env", "sample.env", "*.pub"}
	secretFolders = []string{".ssh", ".gnupg", ".aws", ".kube"}
)

// SecretName reports whether a file's path in the workspace marks it as secret.
func SecretName(name string) bool {
	folders, base := path.Split(Fold(name))
	return (namedLike(secretFiles, base) || PassesThrough(folders, secretFolders)) && !namedLike(publicFiles, base)
}

// namedLike does without path.Match, since it is asked about every file of a tree.
func namedLike(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		if suffix, ok := strings.CutPrefix(pattern, "*"); ok {
			return strings.HasSuffix(name, suffix)
		}
		if prefix, ok := strings.CutSuffix(pattern, "*"); ok {
			return strings.HasPrefix(name, prefix)
		}
		return name == pattern
	})
}

// DotEnv returns where the workspace's .env leads. That file is secret too: a project's .env is
// often a link to one with a harmless name.
func DotEnv(workspace string) string { return Resolve(workspace + "/.env") }

// Allowed reports whether one of the operator's [path.Match] patterns lets a secret file be read.
// name is the file's own path in the workspace, so that a link with an allowed name opens nothing.
func Allowed(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		byPath, _ := path.Match(pattern, name) // a malformed pattern matches nothing
		byName, _ := path.Match(pattern, path.Base(name))
		return byPath || byName
	})
}

// privateKey matches an armoured key, also inside a JSON string. It needs key material after the
// header, so that source code that only mentions one stays readable.
var privateKey = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY( BLOCK)?-----(\s|\\[rn]|[\w-]+: .*)+[A-Za-z0-9+/]{40}`)
})

// HoldsPrivateKey reports whether data has a PEM private key anywhere in it.
func HoldsPrivateKey(data []byte) bool {
	return bytes.Contains(data, []byte("PRIVATE KEY")) && privateKey().Match(data)
}
