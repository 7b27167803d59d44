package errand

import (
	"io"
	"os"
	"time"

	"github.com/errand/errand/event"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/tool"
)

// Options configure a [Host]. Every field may be left empty.
type Options struct {
	// Workspace is the folder that tools are confined to. The default is the working directory.
	Workspace string
	// Endpoint is the model of the shipped personas.
	Endpoint Endpoint
	// Getenv looks up the variables that hold keys. If it is nil, none is set.
	Getenv func(name string) string

	// Personas are looked up in PersonaDir, in UserPersonaDir, among the shipped ones and, if
	// PersonaDir is empty, below WorkDir. Those below WorkDir are not trusted.
	PersonaDir, UserPersonaDir, WorkDir string

	MaxTurns       int           // of a dispatch; the default is 8
	MaxDigestChars int           // the default is 2000
	Timeout        time.Duration // of a dispatch; the default is 10 minutes

	Tools        []*tool.Tool // offered beside the built-in ones
	MaxFileBytes int64        // of a file that tools read or write; the default is 10 MB
	AllowSecrets []string     // patterns of secret files that tools may read
	Protected    []string     // files and folders that no tool may change, beside those the host loads

	// Stdin, Stdout, Stderr and Args are what scripts see. Subagents see none of them.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Args           []string

	// OnEvent is told what happens, without secrets. Concurrent runs call it concurrently.
	OnEvent func(event.Event)
}

// An Endpoint names a model on an OpenAI-compatible server.
type Endpoint = config.Endpoint

// Flags name a config file, persona folder and workspace in place of the user's usual ones.
type Flags = config.Flags

// UserOptions returns the options that the user's environment and config file set.
func UserOptions() (Options, error) { return UserOptionsWith(Flags{}) }

// UserOptionsWith is [UserOptions] with flags, which win over both.
func UserOptionsWith(flags Flags) (Options, error) {
	c, err := config.Load(flags)
	if err != nil {
		return Options{}, err
	}
	o := Options{
		Workspace: c.Workspace, Endpoint: c.Endpoint, Getenv: os.Getenv,
		PersonaDir: c.PersonaDir, UserPersonaDir: c.UserPersonaDir,
		MaxTurns: c.MaxTurns, MaxDigestChars: c.MaxDigestChars, Timeout: c.Timeout,
		MaxFileBytes: c.MaxFileBytes, AllowSecrets: c.AllowSecrets,
	}
	for _, path := range []string{c.File, c.UserDir} {
		if path != "" {
			o.Protected = append(o.Protected, path)
		}
	}
	o.WorkDir, _ = os.Getwd() // without one there are no personas to find in it
	return o, nil
}
