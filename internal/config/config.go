// Package config gathers settings from flags, then the environment, then config.toml, then defaults.
package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// The environment variables that errand reads.
const (
	EnvBaseURL        = "ERRAND_BASE_URL"
	EnvModel          = "ERRAND_MODEL"
	EnvAPIKey         = "ERRAND_API_KEY"
	EnvPersonaDir     = "OMEGACLAW_SUBAGENT_PERSONA_DIR"
	EnvMaxTurns       = "OMEGACLAW_SUBAGENT_MAX_TURNS"
	EnvMaxDigestChars = "OMEGACLAW_SUBAGENT_MAX_DIGEST_CHARS"
)

// The defaults of the limits on a dispatch.
const (
	DefaultMaxTurns       = 8
	DefaultMaxDigestChars = 2000
	DefaultTimeout        = 600 * time.Second
)

// Config holds every setting. Its paths are absolute.
type Config struct {
	File           string // the config file, which need not exist; empty if there is no home folder
	UserDir        string // errand's folder in the user's config folder; empty likewise
	UserPersonaDir string // the personas in UserDir; empty likewise
	PersonaDir     string // the persona folder that the operator named, or empty
	Workspace      string

	Endpoint Endpoint

	MaxTurns       int
	MaxDigestChars int
	Timeout        time.Duration // of one dispatch

	MaxFileBytes int64    // zero means the file tools' default
	AllowSecrets []string // patterns of secret files that tools may read
}

// Endpoint is the model that the shipped personas use. Any field may be empty.
type Endpoint struct {
	Provider  string `toml:"provider"`
	BaseURL   string `toml:"base_url"`
	Model     string `toml:"model"`
	APIKeyEnv string `toml:"api_key_env"` // the name of the variable that holds the key
}

// Flags are the settings given on the command line. An empty one was not given.
type Flags struct {
	Config    string
	Personas  string
	Workspace string
}

// Load reads the process's environment and the config file. It never looks for a config file in
// the working directory, whose contents are not trusted.
func Load(flags Flags) (Config, error) {
	c := Config{MaxTurns: DefaultMaxTurns, MaxDigestChars: DefaultMaxDigestChars, Timeout: DefaultTimeout}
	if dir, err := os.UserConfigDir(); err == nil && filepath.IsAbs(dir) {
		c.UserDir = filepath.Join(dir, "errand")
		c.UserPersonaDir = filepath.Join(c.UserDir, "personas-subagent")
		c.File = filepath.Join(c.UserDir, "config.toml")
	}
	c.File = cmp.Or(flags.Config, c.File)
	if err := c.readFile(flags.Config != ""); err != nil {
		return Config{}, err
	}
	if err := c.readEnvironment(); err != nil {
		return Config{}, err
	}
	c.PersonaDir = cmp.Or(flags.Personas, c.PersonaDir)
	c.Workspace = cmp.Or(flags.Workspace, ".")
	if info, err := os.Stat(c.Workspace); err != nil || !info.IsDir() {
		return Config{}, fmt.Errorf("workspace %s is not a folder; create it, or name another with --workspace", c.Workspace)
	}
	for _, path := range []*string{&c.File, &c.PersonaDir, &c.Workspace} {
		if *path == "" {
			continue
		}
		abs, err := filepath.Abs(*path)
		if err != nil {
			return Config{}, fmt.Errorf("locating %s: %w", *path, err)
		}
		*path = abs
	}
	return c, nil
}

func (c *Config) readEnvironment() error {
	if url := getenv(EnvBaseURL); url != "" && strings.TrimRight(url, "/") != strings.TrimRight(c.Endpoint.BaseURL, "/") {
		// The file's key belongs to the file's server, and must not follow the address elsewhere.
		c.Endpoint = Endpoint{BaseURL: url, Model: c.Endpoint.Model}
	}
	c.Endpoint.Model = cmp.Or(getenv(EnvModel), c.Endpoint.Model)
	if getenv(EnvAPIKey) != "" {
		c.Endpoint.APIKeyEnv = EnvAPIKey
	}
	c.PersonaDir = cmp.Or(getenv(EnvPersonaDir), c.PersonaDir)
	if err := readCount(EnvMaxTurns, &c.MaxTurns); err != nil {
		return err
	}
	return readCount(EnvMaxDigestChars, &c.MaxDigestChars)
}

func readCount(name string, count *int) error {
	text := getenv(name)
	if text == "" {
		return nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		return fmt.Errorf("%s is %q; set it to a whole number of at least 1", name, text)
	}
	*count = n
	return nil
}

// getenv trims the carriage return that a variable keeps when it is set from a Windows file.
func getenv(name string) string { return strings.TrimSpace(os.Getenv(name)) }
