package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
)

// settings are what contenders must share for their results to be compared.
type settings struct {
	Model       string  `json:"model"`
	Half        string  `json:"half"`
	Seed        uint64  `json:"seed"`
	MaxTurns    int     `json:"max_turns"`
	MaxOutput   int     `json:"max_output"`
	Temperature float64 `json:"temperature"`

	baseURL, provider, key string
}

// recorded leaves out what a results file does not hold.
func (s settings) recorded() settings {
	s.baseURL, s.provider, s.key = "", "", ""
	return s
}

type outcome string

const (
	solved outcome = "solved"
	wrong  outcome = "wrong"  // but given as a success
	failed outcome = "failed" // and said so
)

// A record is one contender's attempt at one instance, and a line of the results file.
type record struct {
	Settings  settings `json:"settings"`
	Contender string   `json:"contender"`
	Instance  string   `json:"instance"`
	Kind      string   `json:"kind"`
	Level     string   `json:"level"`
	Goal      string   `json:"goal"`
	Outcome   outcome  `json:"outcome"`
	Answer    string   `json:"answer,omitempty"`
	Why       string   `json:"why,omitempty"`
	Seconds   float64  `json:"seconds"`
	traffic
}

func readRecords(path string) ([]record, error) {
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var records []record
	for line := range strings.Lines(string(text)) {
		var r record
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			return nil, fmt.Errorf("%s:%d: %w; delete that line", path, len(records)+1, err)
		}
		records = append(records, r)
	}
	return records, nil
}

func appendRecord(path string, r record) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(r), file.Close())
}
