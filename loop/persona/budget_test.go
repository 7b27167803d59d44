package persona_test

import (
	"math"
	"testing"

	"github.com/errand/errand/event"
	"github.com/errand/errand/loop/persona"
)

func TestRoles(t *testing.T) {
	for text, want := range map[string]persona.Role{
		local(`"node_role":"Cloud-Specialist"`): persona.CloudSpecialist,
		local(`"node_role":"LOCAL"`):            persona.Local,
		local(`"node_role":"worker_loop"`):      "worker_loop",

		`{"extends":"free","model":"other","provider":"ollama"}`: persona.Local,
		`{"extends":"free","provider":"OpenAI"}`:                 "",
		`{"extends":"free","base_url":"https://paid.test/v1"}`:   "",
		`{"extends":"gated","provider":"vLLM"}`:                  persona.Adjudicator,
		`{"extends":"gated","node_role":"local"}`:                persona.Adjudicator,
		`{"extends":"gated","node_role":"cloud_specialist"}`:     persona.CloudSpecialist,
	} {
		l := library(t, tree{"user/k.json": text, "user/free.json": local(`"node_role":"local"`), "user/gated.json": local(`"node_role":"adjudicator"`)})
		if got := load(t, l, "k").Role; got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestAFoundPersonaIsLocalOnlyOnLoopback(t *testing.T) {
	l := library(t, tree{
		found + "near.json": local(`"node_role":"local"`),
		found + "far.json":  local(`"node_role":"local","provider":"OpenAI","api_key_env":"OPENAI_API_KEY"`),
	})
	if near, far := load(t, l, "near").Role, load(t, l, "far").Role; near != persona.Local || far != "" {
		t.Errorf("got %q and %q", near, far)
	}
}

func TestPrices(t *testing.T) {
	l := library(t, tree{
		"user/base.json":   local(`"api_key_env":"ABSENT","prices":{"input":3,"cached":0.3,"output":15},"context_tokens":8,"max_turns":2`),
		"user/same.json":   `{"extends":"base","model":"m","api_key_env":""}`,
		"user/other.json":  `{"extends":"base","model":"larger"}`,
		"user/plain.json":  local(`"prices":{"input":3,"output":15}`),
		"user/gratis.json": local(`"prices":{"input":3,"cached":0,"output":15}`),
	})
	usage := event.Usage{Input: 3e6, Cached: 1e6, Output: 1e5}
	for key, want := range map[string]float64{"base": 7.8, "same": 7.8, "plain": 10.5, "gratis": 7.5} {
		if got := l.Prices(key).Cost(usage); got == nil || math.Abs(*got-want) > 1e-9 {
			t.Errorf("%s has the prices %+v, want a cost of %v", key, l.Prices(key), want)
		}
	}
	for _, key := range []string{"other", "researcher", "absent"} {
		if got := l.Prices(key).Cost(usage); got != nil {
			t.Errorf("%s costs %v", key, *got)
		}
	}
	if p := load(t, l, "same"); p.ContextTokens != 8 || p.MaxTurns != 2 || p.Prices.Input != 3 {
		t.Errorf("got %+v", p)
	}
}

func TestBadBudgetFieldsAreExplained(t *testing.T) {
	for field, cause := range map[string]string{
		`"node_role":"cloud_specalist"`:     `has the node_role "cloud_specalist", which must be spelled "cloud_specialist"`,
		`"node_role":1`:                     "is malformed JSON: node_role must be a string",
		`"noderole":"adjudicator"`:          `has the field "noderole"`,
		`"prices":3`:                        "needs both input and output",
		`"prices":{"input":3}`:              "needs both input and output",
		`"prices":{"input":3,"reply":1}`:    `has the price "reply"`,
		`"prices":{"input":"3","output":1}`: "is malformed JSON: prices.input must be a number",
		`"prices":{"input":-3,"output":1}`:  "needs prices that are finite and not negative",
		`"context_tokens":0`:                "needs a context_tokens of at least 1",
		`"max_turns":-1`:                    "needs a max_turns of at least 1",
	} {
		refuses(t, library(t, tree{"user/k.json": local(field)}), "k", "persona config 'k.json' "+cause)
	}
}
