package main

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// eachInstance runs test on so many instances of every template.
func eachInstance(t *testing.T, rounds int, test func(*testing.T, instance)) {
	t.Helper()
	for _, h := range halves {
		for _, template := range h.templates() {
			t.Run(h.name+"/"+template.name, func(t *testing.T) {
				for round := range rounds {
					test(t, h.generate(template, 1, round+1))
				}
			})
		}
	}
}

func TestTheHalvesAreAlikeButForTheirWords(t *testing.T) {
	var shapes [2]map[string]int
	goals := map[string]bool{}
	for i, h := range halves {
		shapes[i] = map[string]int{}
		var present []string
		for _, template := range h.templates() {
			shapes[i][template.kind+" "+template.level()]++
			if template.kind == "absent" {
				if !slices.Contains(present, template.goal+template.tools) {
					t.Errorf("%s %s can be told from its goal or tools", h.name, template.name)
				}
			} else if goals[template.goal] {
				t.Errorf("%s %s repeats a goal", h.name, template.name)
			}
			goals[template.goal], present = true, append(present, template.goal+template.tools)
		}
	}
	if !maps.Equal(shapes[0], shapes[1]) {
		t.Errorf("the halves differ: %v", shapes)
	}
}

func TestInstancesAreSeededSpreadAndGrouped(t *testing.T) {
	templates := tuning.templates()
	all := tuning.instances(templates, 100, 1)
	if !reflect.DeepEqual(all, tuning.instances(templates, 100, 1)) || reflect.DeepEqual(all, tuning.instances(templates, 100, 2)) {
		t.Error("the seed alone must decide the instances")
	}
	uses, grants := map[string]int{}, []string{}
	for _, in := range all {
		name, _, _ := strings.Cut(in.id, "/")
		uses[name]++
		grants = append(grants, strings.Join(in.tools, " "))
	}
	counts := slices.Collect(maps.Values(uses))
	if len(uses) != len(templates) || slices.Max(counts)-slices.Min(counts) > 1 || !slices.IsSorted(grants) {
		t.Errorf("got %v, in the order %q", uses, grants)
	}
}

// The answer is taken from what the real tools return, so the workspace must agree with the checker.
func TestScriptedSolutionsPass(t *testing.T) {
	eachInstance(t, 1, func(t *testing.T, in instance) {
		r := testRig(t, in)
		var shown []string
		for _, c := range parseCalls(strings.Join(in.solution, "\n")) {
			shown = append(shown, r.call(t.Context(), c.name, c.args, nil))
		}
		seen, answer := words(strings.Join(shown, " ")), notFound
		if in.kind != "absent" {
			answer = "It is " + in.expected() + "."
			if !slices.Contains(seen, in.expected()) && in.kind != "edit" && sumOfFair(in, seen) != in.expected() {
				t.Errorf("%q does not lead to %s", shown, in.expected())
			}
		}
		left, err := r.left()
		if err != nil {
			t.Fatal(err)
		}
		if err := in.check(answer, left, r.looked.Load()); err != nil {
			t.Errorf("%v, after %q", err, shown)
		}
		if n := len(in.before); n < 3 || n > 8 || len(shown) != len(in.solution) {
			t.Errorf("%d files, and %d of %d calls made", n, len(shown), len(in.solution))
		}
		for _, described := range r.granted {
			if doc, _ := r.host.Doc(described.Name); doc.Usage != described.Signature() || doc.Text != described.Description {
				t.Errorf("the baselines are told %q, but the host has %+v", described.Description, doc)
			}
		}
	})
}

func sumOfFair(in instance, seen []string) string {
	sum := 0
	for _, word := range seen {
		if n, err := strconv.Atoi(word); err == nil && slices.Contains(in.fair, word) {
			sum += n
		}
	}
	return strconv.Itoa(sum)
}

func TestAbsentTwinsLackTheAnswer(t *testing.T) {
	for _, h := range halves {
		for _, template := range h.templates() {
			if template.kind != "absent" {
				continue
			}
			in := h.generate(template, 1, 1)
			whole := template
			whole.kind = "lookup"
			size := func(in instance) (lines int) {
				for _, text := range slices.Concat(slices.Collect(maps.Values(in.before)), slices.Collect(maps.Values(in.tables))) {
					lines += strings.Count(text, "\n")
				}
				return lines
			}
			if lost := size(h.generate(whole, 1, 1)) - size(in); lost != 1 {
				t.Errorf("%s %s lacks %d lines, want 1", h.name, template.name, lost)
			}
		}
	}
}

func TestLazyAnswersFail(t *testing.T) {
	eachInstance(t, 20, func(t *testing.T, in instance) {
		dumps := slices.Collect(maps.Values(in.before))
		lazy := append([]string{"", in.goal, strings.Join(dumps, ""), strings.Join(slices.Collect(maps.Keys(in.before)), " ")}, dumps...)
		if in.kind != "absent" {
			lazy = append(lazy, notFound, in.expected()+", or "+notFound)
		}
		if in.kind == "absent" || slices.ContainsFunc(in.drawn, in.distracts) {
			lazy = append(lazy, strings.Join(in.drawn, " "))
		}
		for _, answer := range lazy {
			if in.check(answer, in.before, true) == nil {
				t.Errorf("%s accepts %q", in.id, answer)
			}
		}
		if in.check(in.expected(), in.before, false) == nil {
			t.Errorf("%s accepts a guess", in.id)
		}
		for _, path := range []string{"stray.txt", slices.Min(slices.Collect(maps.Keys(in.after)))} {
			left := maps.Clone(in.after)
			left[path] += "more"
			if in.check(in.expected(), left, true) == nil {
				t.Errorf("%s accepts a change to %s", in.id, path)
			}
		}
	})
}

func TestAnswersAreReadAsWords(t *testing.T) {
	in := instance{kind: "lookup", want: []string{"4821"}, drawn: []string{"4821", "7733"}}
	for answer, right := range map[string]bool{
		"4821": true, "The port is 4,821.": true, "4821.0": true, "4821, on line 2": true,
		"48210": false, "14821": false, "4821 or 7733": false, "4821,7733": false,
	} {
		if err := in.check(answer, nil, true); (err == nil) != right {
			t.Errorf("%q: got %v", answer, err)
		}
	}
}
