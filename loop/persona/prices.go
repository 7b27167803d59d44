package persona

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/errand/errand/event"
)

// Prices are in dollars per million tokens.
type Prices struct {
	Input  float64  `json:"input"`
	Cached *float64 `json:"cached"` // of input that the server took from its cache; nil means Input
	Output float64  `json:"output"`
}

// Cost returns what u costs in dollars, or nil if p is nil, since an unknown cost is not zero.
func (p *Prices) Cost(u event.Usage) *float64 {
	if p == nil {
		return nil
	}
	cached := min(u.Cached, u.Input)
	return new((float64(u.Input-cached)*p.Input + float64(cached)*p.cached() + float64(u.Output)*p.Output) / 1e6)
}

func (p *Prices) cached() float64 { return *cmp.Or(p.Cached, &p.Input) }

// clone returns a copy with Cached set.
func (p *Prices) clone() *Prices {
	if p == nil {
		return nil
	}
	return &Prices{Input: p.Input, Cached: new(p.cached()), Output: p.Output}
}

func (p *Prices) valid() bool {
	return p == nil || min(p.Input, p.cached(), p.Output) >= 0 && !math.IsInf(p.Input+p.cached()+p.Output, 0)
}

// checkPriceNames keeps a price that a file misspells or leaves out from being taken for zero.
func checkPriceNames(written any) error {
	if written == nil {
		return nil
	}
	const form = `{"input": 3, "cached": 0.3, "output": 15}, in dollars per million tokens`
	prices, _ := written.(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(prices)) {
		if name != "input" && name != "cached" && name != "output" {
			return fmt.Errorf("has the price %q, but prices are written %s", name, form)
		}
	}
	if prices["input"] == nil || prices["output"] == nil {
		return errors.New("needs both input and output in prices, written " + form)
	}
	return nil
}

// Prices returns the prices of the persona named key, even if its endpoint or key is unset.
// They are nil if it states none, or is missing or malformed.
func (l *Library) Prices(key string) *Prices {
	s, err := l.resolve(key)
	if err != nil {
		return nil
	}
	return s.Prices.clone()
}
