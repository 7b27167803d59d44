// Eval measures how well a model gets small tasks done through errand and through two baselines.
//
// It uses the endpoint in ERRAND_BASE_URL, ERRAND_MODEL and ERRAND_API_KEY, or else in errand's
// config file. Progress goes to standard error, and the report, as Markdown, to standard output.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/errand/errand"
)

const keyVariable = "ERRAND_API_KEY"

// A plan is what the flags ask for.
type plan struct {
	settings
	contenders, kinds, levels []string
	count                     int
	results                   string
}

func main() {
	p := plan{contenders: []string{"errand", "errand-plain", "seed", "eino"}, kinds: kinds, levels: levels}
	flag.StringVar(&p.Half, "half", published.name, "the half of the suite: tuning or published")
	listFlag(&p.contenders, "contenders", slices.Sorted(maps.Keys(contenders)))
	listFlag(&p.kinds, "kinds", kinds)
	listFlag(&p.levels, "levels", levels)
	flag.IntVar(&p.count, "n", 105, "the number of instances, spread evenly over the templates")
	flag.Uint64Var(&p.Seed, "seed", 1, "the seed of the instances and of the model's sampling")
	flag.IntVar(&p.MaxTurns, "turns", 5, "the turn limit")
	flag.IntVar(&p.MaxOutput, "max-output", 128, "the cap on each reply, in tokens; raise it for a model that thinks")
	flag.Float64Var(&p.Temperature, "temperature", 0.2, "the temperature; if negative, neither it nor the seed is sent")
	flag.StringVar(&p.results, "results", "", "a JSONL `file` to add to; the attempts that it holds are not repeated")
	reportOnly := flag.Bool("report", false, "run nothing, and report on the whole results file")
	failures := flag.Bool("failures", false, "before the report, show the transcripts of the chosen contenders' unsolved tasks")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	records, err := readRecords(p.results)
	switch {
	case flag.NArg() > 0:
		err = fmt.Errorf("%s is not a flag; see -help", flag.Arg(0))
	case err != nil:
	case !*reportOnly:
		if err = p.findEndpoint(); err == nil {
			records, err = p.run(ctx, records, os.Stderr)
		}
	case len(records) == 0:
		err = errors.New("there is nothing to report; name a results file with -results")
	}
	stop()
	if *failures {
		writeFailures(os.Stdout, slices.DeleteFunc(slices.Clone(records), func(r record) bool {
			return !slices.Contains(p.contenders, r.Contender) || !p.selects(r.Kind, r.Level)
		}))
	}
	writeReport(os.Stdout, records)
	if err != nil {
		fmt.Fprintln(os.Stderr, "eval:", err)
		os.Exit(1)
	}
}

func listFlag(list *[]string, name string, known []string) {
	usage := fmt.Sprintf("a `list` with commas, from %s (default %s)", strings.Join(known, ","), strings.Join(*list, ","))
	flag.Func(name, usage, func(text string) error {
		*list = strings.Split(text, ",")
		if i := slices.IndexFunc(*list, func(item string) bool { return !slices.Contains(known, item) }); i >= 0 {
			return fmt.Errorf("%q is not one of %s", (*list)[i], strings.Join(known, ", "))
		}
		return nil
	})
}

func (s *settings) findEndpoint() error {
	o, err := errand.UserOptions()
	if err != nil {
		return err
	}
	s.baseURL, s.Model, s.key = strings.TrimRight(o.Endpoint.BaseURL, "/"), o.Endpoint.Model, o.Getenv(o.Endpoint.APIKeyEnv)
	s.provider = o.Endpoint.Provider
	if s.baseURL == "" || s.Model == "" {
		return errors.New("set ERRAND_BASE_URL and ERRAND_MODEL to the endpoint to measure")
	}
	return nil
}

func (p plan) selects(kind, level string) bool {
	return slices.Contains(p.kinds, kind) && slices.Contains(p.levels, level)
}

// run adds the attempts that records lacks, one contender at a time. After an error it returns those made.
func (p plan) run(ctx context.Context, records []record, progress io.Writer) ([]record, error) {
	i := slices.IndexFunc(halves, func(h half) bool { return h.name == p.Half })
	if i < 0 {
		return nil, errors.New("-half must be tuning or published")
	}
	templates := slices.DeleteFunc(halves[i].templates(), func(t template) bool { return !p.selects(t.kind, t.level()) })
	if len(templates) == 0 {
		return nil, errors.New("no task has such a kind and level")
	} else if min(p.count, p.MaxTurns, p.MaxOutput) < 1 {
		return nil, errors.New("-n, -turns and -max-output must be at least 1")
	}
	for _, name := range p.contenders {
		for n, in := range halves[i].instances(templates, p.count, p.Seed) {
			if slices.ContainsFunc(records, func(r record) bool {
				return r.Settings.recorded() == p.recorded() && r.Contender == name && r.Instance == in.id
			}) {
				continue
			}
			r, err := attempt(ctx, p.settings, name, in)
			if err == nil && p.results != "" {
				err = appendRecord(p.results, r)
			}
			if err != nil {
				return records, fmt.Errorf("%s, %s: %w", name, in.id, err)
			}
			records = append(records, r)
			fmt.Fprintf(progress, "%s %d/%d %s: %s in %d turns, %.1f s\n", name, n+1, p.count, in.id, r.Outcome, r.Turns, r.Seconds)
		}
	}
	return records, nil
}
