package errand

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/errand/errand/interp"
	"github.com/errand/errand/loop/persona"
	"github.com/errand/errand/loop/run"
)

const policyName = "should-escalate?"

// A reading loads skill files a form at a time, so that one fault hides no other.
type reading struct {
	*trial
	findings []Finding
	compiled []interp.Value
	excused  []string // names that a finding already accounts for
	stopped  bool     // a form did not run to its end, so later ones may lack what it makes
	policyAt string   // the place of the form that last replaced the policy
}

func (t *trial) loadSkills(ctx context.Context, paths []string) []Finding {
	t.Names() // evaluates skills.scm, whose names would otherwise look undefined
	r := &reading{trial: t}
	var read []os.FileInfo
	var loaded []Finding
	for _, path := range paths {
		files, err := skillFiles(path)
		if err != nil {
			r.add(Fault, "skills", err.Error())
		} else if len(files) == 0 {
			r.add(Note, "skills", path+" holds no .scm file")
		}
		for _, file := range files {
			switch info, err := os.Stat(file); {
			case err != nil:
				r.add(Fault, "skills", err.Error()+"; correct the path, on the command line or in load.skills")
			case slices.Contains([]string{".lua", ".json", ".md", ".toml"}, strings.ToLower(filepath.Ext(file))):
				r.add(Fault, file, "this is no skill file; name a plugin with --plugins, a folder of personas with --personas, and settings with --config")
			case !slices.ContainsFunc(read, func(other os.FileInfo) bool { return os.SameFile(info, other) }):
				read, loaded = append(read, info), append(loaded, r.file(ctx, file))
			}
		}
	}
	r.undefined(ctx)
	r.policy(ctx)
	return append(slices.DeleteFunc(loaded, r.hasFault), r.findings...)
}

func (r *reading) add(verdict Verdict, subject, detail string) {
	r.findings = append(r.findings, Finding{verdict, subject, detail})
}

func (r *reading) hasFault(file Finding) bool {
	return slices.ContainsFunc(r.findings, func(f Finding) bool { return f.Verdict == Fault && strings.HasPrefix(f.Subject+":", file.Subject+":") })
}

// report puts an error at its own place if it has one.
func (r *reading) report(verdict Verdict, place string, err error) {
	if e, ok := errors.AsType[*interp.Error](err); ok && e.Line > 0 {
		r.add(verdict, e.String(), e.Message)
	} else {
		r.add(verdict, place, err.Error())
	}
}

// file returns the finding to give if nothing is wrong with it.
func (r *reading) file(ctx context.Context, path string) Finding {
	forms, err := r.in.ReadFile(ctx, path)
	if err != nil {
		r.report(Fault, path, err)
	}
	before := len(r.skills.Defined())
	for _, form := range forms {
		policy, _ := r.in.Lookup(policyName)
		r.form(ctx, form)
		if now, _ := r.in.Lookup(policyName); now != policy {
			r.policyAt = form.Position().String()
		}
	}
	return Finding{Sound, path, fmt.Sprintf("new skills: %d", len(r.skills.Defined())-before)}
}

func (r *reading) form(ctx context.Context, form interp.Form) {
	verdict := Fault
	err := r.try(ctx, func(ctx context.Context) error {
		procedure, err := r.in.Compile(ctx, form)
		if err != nil {
			return err
		}
		if r.compiled = append(r.compiled, procedure); r.stopped {
			verdict = Note
		}
		_, err = r.in.Call(ctx, procedure)
		return err
	})
	if err == nil {
		return
	}
	head, name := opening(form.Datum)
	switch e, _ := errors.AsType[*interp.Error](err); {
	case isStop(err):
		r.stopped, r.partial = true, r.partial || head == "load" || head == "import" || head == "define-library"
		r.report(Note, form.Position().String(), err)
	case e == nil || e.Unbound == "":
		r.report(verdict, form.Position().String(), err)
	case verdict == Fault && !r.partial && !slices.Contains(r.excused, e.Unbound): // else undefined tells, if it is never defined
		r.excused = append(r.excused, e.Unbound)
		r.report(Fault, form.Position().String(), err)
	}
	if strings.HasPrefix(head, "define") {
		r.excused = append(r.excused, name)
	}
}

// opening returns the first two words of (head name ...) or (head (name ...) ...).
func opening(form interp.Value) (head, name string) {
	words := append(strings.FieldsFunc(form.String(), func(c rune) bool { return strings.ContainsRune("() ", c) }), "", "")
	return words[0], words[1]
}

// undefined comes last, since a procedure may use what a later file defines.
func (r *reading) undefined(ctx context.Context) {
	faults, _ := r.in.Undefined(ctx, r.compiled...) // it fails only if ctx has ended
	for _, e := range faults {
		if !r.hasTool(e.Unbound) && !slices.Contains(r.excused, e.Unbound) {
			r.findings = append(r.findings, r.unknown(e.String(), e.Message))
		}
	}
}

// policy tries a replaced policy, whose faults would otherwise show only as denials.
func (r *reading) policy(ctx context.Context) {
	if r.policyAt == "" {
		return
	}
	if policy, _ := r.in.Lookup(policyName); policy.Kind() != interp.KindProcedure {
		r.add(Fault, r.policyAt, fmt.Sprintf("%s is %s, so every escalation is denied; write (define (%[1]s request) ...)", policyName, policy.Kind()))
		return
	}
	err := r.try(ctx, func(ctx context.Context) error {
		request := run.Escalation{Goal: "A goal.", Persona: "specialist", Role: string(persona.CloudSpecialist), Ceiling: r.runner.Ledger.Ceiling}
		_, _, err := r.skills.Escalate(ctx, request)
		return err
	})
	if err != nil && !isStop(err) {
		r.add(Note, r.policyAt, fmt.Sprintf("%s fails on a sample request, and a failure denies: %v", policyName, err))
	}
}
