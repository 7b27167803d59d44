package config

import (
	"errors"
	"fmt"
	"math"
	"net/url"
)

// Web holds the settings of the web tools. A zero value means the default.
type Web struct {
	Hosts          []string `toml:"hosts"`     // private addresses that fetch-url may reach
	MaxBytes       int      `toml:"max_bytes"` // of a response, once decompressed
	TimeoutSeconds int      `toml:"timeout_seconds"`

	SearXNGURL    string `toml:"searxng_url"` // if set, search asks it and not DuckDuckGo
	DuckDuckGoURL string `toml:"duckduckgo_url"`
	TavilyURL     string `toml:"tavily_url"`
	TavilyKeyEnv  string `toml:"tavily_key_env"` // the name of the variable that holds the key
}

// resolve checks the settings as the file gave them. Hosts are checked with the address rule.
func (w *Web) resolve(*Config) error {
	if w.TavilyKeyEnv != "" && !IsVariableName(w.TavilyKeyEnv) {
		return errors.New("web.tavily_key_env must be the name of an environment variable, never the key itself")
	}
	return errors.Join(
		checkLimit("web.max_bytes", w.MaxBytes),
		checkLimit("web.timeout_seconds", w.TimeoutSeconds),
		checkURL("web.searxng_url", w.SearXNGURL),
		checkURL("web.duckduckgo_url", w.DuckDuckGoURL),
		checkURL("web.tavily_url", w.TavilyURL),
	)
}

// checkLimit accepts zero, which stands for the default.
func checkLimit(name string, n int) error {
	if n < 0 || n > math.MaxInt32 {
		return fmt.Errorf("%s is %d; set it between 1 and %d", name, n, math.MaxInt32)
	}
	return nil
}

// checkURL accepts an empty address. It never quotes one, which may hold a password.
func checkURL(name, address string) error {
	u, err := url.Parse(address)
	if address != "" && (err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https") {
		return fmt.Errorf("%s must be a whole address that starts with http:// or https://", name)
	}
	return nil
}
