package errand

import (
	"io"
	"net/http"
	"os"
	"time"

	"github.com/errand/errand/event"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/loop/model"
	"github.com/errand/errand/loop/persona"
	"github.com/errand/errand/loop/run"
	"github.com/errand/errand/tool"
)

// Options configure a [Host]. Every field may be left empty.
type Options struct {
	// Workspace is the folder that tools are confined to. The default is the working directory.
	Workspace string
	// Endpoint is the model of the shipped personas.
	Endpoint Endpoint
	// Getenv looks up secrets by the names of their variables, wherever they are kept. If it is nil, none is set.
	Getenv func(name string) string

	// Personas, by their keys, come before those in any folder.
	Personas map[string]Persona
	// Others are looked up in PersonaDir, in UserPersonaDir, among the shipped ones and, if
	// PersonaDir is empty, below WorkDir. Those below WorkDir are not trusted.
	PersonaDir, UserPersonaDir, WorkDir string

	MaxTurns       int           // of a dispatch; the default is 8
	MaxDigestChars int           // the default is 2000
	Timeout        time.Duration // of a dispatch; the default is 10 minutes

	MaxThreadTokens int // a thread's ceiling; the default is 2,000,000
	Agent           AgentConfig
	Runs            RunsConfig
	Swarm           SwarmConfig
	ToolPolicy      ToolPolicy // for every model
	// Record names a file that every run is written to, and Replay one that they are all taken from.
	Record, Replay string
	Memory         MemoryConfig

	// Skills are Scheme files, or folders of them, that New loads. UserSkillDir is one that need not exist.
	Skills       []string
	UserSkillDir string

	Tools        []*tool.Tool // offered beside the built-in ones
	MaxFileBytes int64        // of a file that tools read or write; the default is 10 MB
	AllowSecrets []string     // patterns of secret files that tools may read
	Protected    []string     // files and folders that no tool may change, beside those the host loads
	Shell        ShellConfig
	Web          WebConfig
	MCP          map[string]MCPServer // by the name that its tools start with

	// Plugins are Lua files, or folders of them. UserPluginDir is one that need not exist.
	Plugins       []string
	UserPluginDir string
	PluginConfig  map[string]PluginConfig // by the plugin's name
	// StateDir holds the ledger, memories, conversations and what plugins store. If it is empty, they last until Close.
	StateDir string

	// Transport, if set, carries every HTTP request of models, web tools and plugins. It takes the
	// place of the rule that keeps the latter two off private addresses.
	Transport http.RoundTripper
	// HTTPClient, if set, carries the requests of models. It is made to follow no redirect.
	HTTPClient *http.Client
	// Model, if set, answers every chat request in the place of the persona's endpoint.
	Model model.Completer
	// Limiter, if set, bounds the chat requests of all the hosts that share it.
	Limiter *model.Limiter

	// Remote, if set, has workers carry out the runs. bridge/temporal has one.
	Remote run.Remote

	// Stdin, Stdout, Stderr and Args are what scripts see. Subagents see none of them.
	// Plugins log to Stderr.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Args           []string

	// OnEvent is told what happens, without secrets. Concurrent runs call it concurrently.
	OnEvent func(event.Event)
}

// An Endpoint names a model on an OpenAI-compatible server.
type Endpoint = config.Endpoint

// A Persona is one given as a value.
type Persona = persona.Definition

// AgentConfig is the table [agent] of the config file.
type AgentConfig = config.Agent

// RunsConfig is the table [runs].
type RunsConfig = config.Runs

// SwarmConfig is the table [swarm].
type SwarmConfig = config.Swarm

// A ToolPolicy is the table [tools], or a persona's tool_policy.
type ToolPolicy = config.ToolPolicy

// MemoryConfig is the table [memory].
type MemoryConfig = config.Memory

// ShellConfig is the table [shell].
type ShellConfig = config.Shell

// WebConfig is the table [web].
type WebConfig = config.Web

// An MCPServer is a table [mcp.NAME].
type MCPServer = config.MCPServer

// PluginConfig is a table [plugins.NAME].
type PluginConfig = config.Plugin

// Flags name a config file, folders and plugins, beside or in place of the user's usual ones.
type Flags = config.Flags

// UserOptions returns the options that the user's environment and config file set.
func UserOptions() (Options, error) { return UserOptionsWith(Flags{}) }

// UserOptionsWith is [UserOptions] with flags, which win over both.
func UserOptionsWith(flags Flags) (Options, error) {
	c, err := config.Load(flags)
	if err != nil {
		return Options{}, err
	}
	return userOptionsOf(c), nil
}

func userOptionsOf(c config.Config) Options {
	o := optionsOf(c)
	o.Getenv = os.Getenv
	o.WorkDir, _ = os.Getwd() // without one there are no personas to find in it
	return o
}

// FileOptions returns the options that one config file sets, with nothing of the user's
// environment or folders. An empty path sets none.
func FileOptions(path string) (Options, error) {
	c, err := config.LoadFile(path)
	return optionsOf(c), err
}

func optionsOf(c config.Config) Options {
	return Options{
		Workspace: c.Workspace, Endpoint: c.Endpoint, PersonaDir: c.PersonaDir, UserPersonaDir: c.UserPersonaDir,
		MaxTurns: c.MaxTurns, MaxDigestChars: c.MaxDigestChars, Timeout: c.Timeout,
		MaxFileBytes: c.MaxFileBytes, AllowSecrets: c.AllowSecrets, Protected: []string{c.File, c.UserDir},
		MaxThreadTokens: c.Ceiling, Agent: c.Agent, Memory: c.Memory, Skills: c.Skills, UserSkillDir: c.UserSkillDir,
		Runs: c.Runs, Swarm: c.Swarm, ToolPolicy: c.Tools,
		Shell: c.Shell, Web: c.Web, MCP: c.MCP,
		Plugins: c.Plugins, UserPluginDir: c.UserPluginDir, PluginConfig: c.PluginConfig, StateDir: c.StateDir,
	}
}
