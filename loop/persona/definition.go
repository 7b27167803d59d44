package persona

import (
	"cmp"
	"errors"
	"reflect"

	"github.com/errand/errand/internal/config"
)

// A Definition is a persona as written, in a JSON file or as a Go value. A zero field is unset.
//
//	persona.Definition{BaseURL: "http://localhost:11434/v1", Model: "qwen3:8b", Prompt: "Be brief."}
//	persona.Definition{Extends: "worker", Provider: "OpenAI", Model: "gpt-5", Role: persona.CloudSpecialist}
//
// Unlike a file, a value needs no Provider or APIKeyEnv. With neither Provider nor BaseURL it runs
// on the default endpoint, and a well-known provider at its own address uses its own key variable.
type Definition struct {
	Extends     string `json:"extends"`      // the key of a persona that supplies what is unset here
	Description string `json:"description"`  // what it is for
	Prompt      string `json:"prompt"`       // this or PersonaFile is required
	PersonaFile string `json:"persona_file"` // relative to the folder; for a value, to the process's directory

	Provider string `json:"provider"` // a well-known one, "default", or any label beside BaseURL
	Model    string `json:"model"`    // required, except on the default endpoint
	BaseURL  string `json:"base_url"` // of an OpenAI-compatible API; it wins over the provider's
	// APIKeyEnv names the variable that holds the key, as in new("MY_KEY"). With new(""), none is sent.
	APIKeyEnv *string `json:"api_key_env"`

	Role            Role    `json:"node_role"`
	Prices          *Prices `json:"prices"`
	ContextTokens   int     `json:"context_tokens"`    // the size of the model's context
	MaxOutputTokens int     `json:"max_output_tokens"` // the cap on each reply; 1500 if unset
	MaxTurns        int     `json:"max_turns"`         // the turns of a dispatch that states none

	Temperature *float64 `json:"temperature"` // 0.2 if unset
	Thinking    string   `json:"thinking"`    // "off", "minimal", "low", "medium" or "high"; unset leaves it to the server
	Protocol    string   `json:"protocol"`    // "scheme", the default, or "native" for the server's own tool calls
	Grammar     string   `json:"grammar"`     // "auto", the default, "on" or "off"
	Coach       string   `json:"coach"`       // likewise
	// RequireToolCall turns back an answer that is given before any tool call.
	RequireToolCall *bool  `json:"require_tool_call"`
	TimeoutSeconds  int    `json:"timeout_seconds"` // of a dispatch, in place of the host's
	Fallback        string `json:"fallback"`        // the persona that takes over when the endpoint is down
	TaskQueue       string `json:"task_queue"`      // of the workers that take its runs, in a cluster

	// A header's value may end in $NAME, which stands for that variable.
	Headers   map[string]string `json:"headers"`
	ExtraBody map[string]any    `json:"extra_body"` // fields of each request. A nil one is left out
	// These bound the endpoint. Of the personas that have used it, the lowest holds.
	MaxInFlight       int `json:"max_in_flight"`
	RequestsPerMinute int `json:"requests_per_minute"`

	ToolPolicy  config.ToolPolicy `json:"tool_policy"`  // beside that of the persona that it extends
	AllowAgents []string          `json:"allow_agents"` // patterns of the personas that it may start; nil allows all

	// Tools are those of a dispatch that names none. An empty list, unlike nil, inherits none.
	Tools []string `json:"default_tool_subset"`
}

// Fields returns the names of a persona file's fields.
func Fields() []string {
	var names []string
	for field := range reflect.TypeFor[Definition]().Fields() {
		names = append(names, field.Tag.Get("json"))
	}
	return names
}

// check validates d and spells its role one way. written has the fields that a file sets, where a
// zero is no way to leave one unset. Its errors continue a sentence that opens with the persona.
func (d *Definition) check(written map[string]any) (err error) {
	for _, count := range []struct {
		name  string
		value int
	}{
		{"max_output_tokens", d.MaxOutputTokens}, {"context_tokens", d.ContextTokens}, {"max_turns", d.MaxTurns},
		{"timeout_seconds", d.TimeoutSeconds}, {"max_in_flight", d.MaxInFlight}, {"requests_per_minute", d.RequestsPerMinute},
	} {
		if count.value < 0 || count.value == 0 && written[count.name] != nil {
			return errors.New("needs a " + count.name + " of at least 1")
		}
	}
	switch {
	case d.APIKeyEnv != nil && *d.APIKeyEnv != "" && !config.IsVariableName(*d.APIKeyEnv):
		return errors.New("may hold a key in api_key_env, which takes only the name of an environment variable")
	case d.Prompt != "" && d.PersonaFile != "":
		return errors.New("has both prompt and persona_file, and needs only one")
	case !d.Prices.valid():
		return errors.New("needs prices that are finite and not negative")
	}
	d.Role, err = d.Role.canonical()
	return cmp.Or(err, d.checkSettings())
}

// complete fills in what a Go value may leave out.
func (d *Definition) complete() {
	if d.Extends != "" {
		return
	}
	switch {
	case d.BaseURL != "":
		d.Provider, d.APIKeyEnv = cmp.Or(d.Provider, "custom"), cmp.Or(d.APIKeyEnv, new(""))
	case d.Provider == "":
		d.Provider = "default"
	case !d.usesDefault():
		d.APIKeyEnv = cmp.Or(d.APIKeyEnv, new(providerNamed(d.Provider).keyEnv))
	}
}
