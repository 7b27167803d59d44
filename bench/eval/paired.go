package main

import (
	"fmt"
	"math"
	"path"
)

const z95 = 1.96

// A pairing compares two contenders on the instances that both tried.
type pairing struct {
	n, onlyOurs, onlyTheirs int
	templates               map[string]*pairing
}

func pair(ours, theirs []record) pairing {
	won := map[string]bool{}
	for _, r := range theirs {
		won[r.Instance] = r.Outcome == solved
	}
	p := pairing{templates: map[string]*pairing{}}
	for _, r := range ours {
		if they, tried := won[r.Instance]; tried {
			name := path.Dir(r.Instance)
			if p.templates[name] == nil {
				p.templates[name] = &pairing{}
			}
			p.add(r.Outcome == solved, they)
			p.templates[name].add(r.Outcome == solved, they)
		}
	}
	return p
}

func (p *pairing) add(we, they bool) {
	p.n++
	if we && !they {
		p.onlyOurs++
	} else if they && !we {
		p.onlyTheirs++
	}
}

// difference is our solved share less theirs.
func (p *pairing) difference() float64 { return float64(p.onlyOurs-p.onlyTheirs) / float64(p.n) }

// interval is Agresti and Min's: Wald's, after adding half an instance to each of the four cells.
// It speaks for more instances of these templates.
func (p *pairing) interval() string {
	b, c, n := float64(p.onlyOurs)+0.5, float64(p.onlyTheirs)+0.5, float64(p.n)+2
	return span((b-c)/n, math.Sqrt(b+c-(b-c)*(b-c)/n)/n)
}

// clustered takes the template as the unit, since its instances tend to fare alike.
// It speaks for other tasks like these.
func (p *pairing) clustered() string {
	k, squares := float64(len(p.templates)), 0.0
	if k < 2 {
		return "-"
	}
	for _, t := range p.templates {
		residual := float64(t.n) * (t.difference() - p.difference())
		squares += residual * residual
	}
	return span(p.difference(), math.Sqrt(squares*k/(k-1))/float64(p.n))
}

func span(centre, standardError float64) string {
	return fmt.Sprintf("%+.1f to %+.1f", 100*max(centre-z95*standardError, -1), 100*min(centre+z95*standardError, 1))
}
