// Package config gathers settings from flags, then the environment, then config.toml, then defaults.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// The environment variables that errand reads.
const (
	EnvBaseURL        = "ERRAND_BASE_URL"
	EnvProvider       = "ERRAND_PROVIDER"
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
	UserPluginDir  string // the plugins in UserDir; empty likewise
	UserSkillDir   string // the skill files in UserDir; empty likewise
	StateDir       string // empty likewise

	Endpoint Endpoint

	MaxTurns       int
	MaxDigestChars int
	Timeout        time.Duration // of one dispatch

	Agent   Agent
	Memory  Memory
	Runs    Runs
	Swarm   Swarm
	Tools   ToolPolicy
	Ceiling int      // tokens of a thread; zero means the default
	Skills  []string // the files and folders that the operator named

	MaxFileBytes int64    // zero means the file tools' default
	AllowSecrets []string // patterns of secret files that tools may read

	Shell        Shell
	Web          Web
	MCP          map[string]MCPServer
	Plugins      []string // the files and folders that the operator named
	PluginConfig map[string]Plugin
}

// Endpoint is the model that the shipped personas use. Any field may be empty.
type Endpoint struct {
	Provider  string `toml:"provider"`
	BaseURL   string `toml:"base_url"`
	Model     string `toml:"model"`
	APIKeyEnv string `toml:"api_key_env"` // the name of the variable that holds the key

	// These are for the personas on it that state none.
	ContextTokens     int `toml:"context_tokens"`
	MaxInFlight       int `toml:"max_in_flight"`
	RequestsPerMinute int `toml:"requests_per_minute"`
}

// Flags are the settings given on the command line. An empty one was not given.
type Flags struct {
	Config    string
	Personas  string
	Workspace string
	State     string
	Plugins   []string // beside those in the file
}

func defaults() Config {
	return Config{MaxTurns: DefaultMaxTurns, MaxDigestChars: DefaultMaxDigestChars, Timeout: DefaultTimeout}
}

// LoadFile reads one config file, or none if path is empty, and nothing of the user's.
func LoadFile(path string) (c Config, err error) {
	if c = defaults(); path == "" {
		return c, nil
	}
	if c.File, err = filepath.Abs(path); err == nil {
		err = c.readFile(true)
	}
	return c, err
}

// Load reads the process's environment and the config file. It never looks for a config file in
// the working directory, whose contents are not trusted. With an error it returns the settings
// that are sound, which leaves out the whole of a faulty file, so that a diagnosis can go on.
func Load(flags Flags) (Config, error) {
	c := defaults()
	if dir, err := os.UserConfigDir(); err == nil && filepath.IsAbs(dir) {
		c.UserDir = filepath.Join(dir, "errand")
		c.UserPersonaDir = filepath.Join(c.UserDir, "personas-subagent")
		c.UserPluginDir = filepath.Join(c.UserDir, "plugins")
		c.UserSkillDir = filepath.Join(c.UserDir, "skills")
		c.File = filepath.Join(c.UserDir, "config.toml")
	}
	c.File, c.StateDir = cmp.Or(flags.Config, c.File), cmp.Or(flags.State, userStateDir())
	withoutFile := c
	fileErr := c.readFile(flags.Config != "")
	if fileErr != nil {
		c = withoutFile
	}
	errs := []error{fileErr, c.readEnvironment()}
	c.PersonaDir = cmp.Or(flags.Personas, c.PersonaDir)
	c.Workspace = cmp.Or(flags.Workspace, ".")
	if info, err := os.Stat(c.Workspace); err != nil || !info.IsDir() {
		errs = append(errs, fmt.Errorf("workspace %s is not a folder; create it, or name another with --workspace", c.Workspace))
		c.Workspace = "."
	}
	c.Plugins = append(c.Plugins, flags.Plugins...)
	paths := []*string{&c.File, &c.PersonaDir, &c.Workspace, &c.StateDir}
	for i := range c.Plugins {
		paths = append(paths, &c.Plugins[i])
	}
	for _, path := range paths {
		if *path == "" {
			continue
		}
		abs, err := filepath.Abs(*path)
		if err != nil {
			return Config{}, fmt.Errorf("locating %s: %w", *path, err)
		}
		*path = abs
	}
	return c, errors.Join(errs...)
}

func userStateDir() string {
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "errand")
	}
	switch home, _ := os.UserHomeDir(); {
	case !filepath.IsAbs(home):
		return ""
	case runtime.GOOS == "darwin":
		return filepath.Join(home, "Library", "Application Support", "errand", "state")
	default:
		return filepath.Join(home, ".local", "state", "errand")
	}
}

func (c *Config) readEnvironment() error {
	if url := getenv(EnvBaseURL); url != "" && strings.TrimRight(url, "/") != strings.TrimRight(c.Endpoint.BaseURL, "/") {
		// The file's key belongs to the file's server, and must not follow the address elsewhere.
		c.Endpoint = Endpoint{BaseURL: url, Model: c.Endpoint.Model}
	}
	if provider := getenv(EnvProvider); provider != "" && !strings.EqualFold(provider, c.Endpoint.Provider) {
		c.Endpoint = Endpoint{Provider: provider, BaseURL: getenv(EnvBaseURL), Model: c.Endpoint.Model} // likewise
	}
	c.Endpoint.Model = cmp.Or(getenv(EnvModel), c.Endpoint.Model)
	if getenv(EnvAPIKey) != "" {
		c.Endpoint.APIKeyEnv = EnvAPIKey
	}
	c.PersonaDir = cmp.Or(getenv(EnvPersonaDir), c.PersonaDir)
	return errors.Join(readCount(EnvMaxTurns, &c.MaxTurns), readCount(EnvMaxDigestChars, &c.MaxDigestChars))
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
