package interp

import (
	"context"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// addSystem adds what sandboxes lack.
func addSystem(r *registry) {
	addFiles(r)
	addEval(r)
	r.add("command-line", 0, 0, func(t *thread, _ args) Value { return t.pieces(slices.Values(t.in.options.Args)) })
	r.add("get-environment-variable", 1, 1, func(t *thread, a args) Value {
		if value, ok := os.LookupEnv(a.text(0)); ok {
			return t.string(value)
		}
		return Bool(false)
	})
	r.add("get-environment-variables", 0, 0, func(t *thread, _ args) Value {
		var list listBuilder
		for _, entry := range os.Environ() {
			name, value, _ := strings.Cut(entry, "=")
			list.add(t, t.cons(t.string(name), t.string(value)))
		}
		return list.end(Nil)
	})
	r.add("emergency-exit", 0, 1, func(t *thread, a args) Value {
		exit := &ExitError{from: t.in}
		if code := a.or(0, Int(0)); code.isInt() {
			exit.Code = int(code.n)
		} else if code != Bool(true) {
			exit.Code = 1
		}
		panic(halt{exit})
	})
	start := time.Now()
	r.add("current-second", 0, 0, func(*thread, args) Value { return flonum(float64(time.Now().UnixMicro()) / 1e6) })
	r.add("current-jiffy", 0, 0, func(*thread, args) Value { return Int(time.Since(start).Microseconds()) })
	r.add("jiffies-per-second", 0, 0, func(*thread, args) Value { return Int(1e6) })
	r.add("random", 0, 1, func(_ *thread, a args) Value {
		if len(a) == 1 && !a[0].isFloat() {
			return fixnum(rand.IntN(a.between(0, 1, 1<<62)))
		}
		return flonum(rand.Float64() * toFloat(a.or(0, Int(1))))
	})
	r.add("sleep", 1, 1, func(t *thread, a args) Value {
		over := time.After(time.Duration(min(a.float(0), 1e9) * float64(time.Second)))
		t.wait(func() {
			select {
			case <-over:
			case <-t.ctx.Done():
			}
		})
		t.poll()
		return Unspecified
	})
}

// decoded reads text as UTF-8, or as its byte order mark says.
func decoded(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

func addFiles(r *registry) {
	for kind, binary := range map[string]bool{"": false, "binary-": true} {
		r.add("open-"+kind+"input-file", 1, 1, func(t *thread, a args) Value {
			file, err := os.Open(a.text(0))
			t.check(err)
			p := &port{in: &input{stream: file}, file: file, binary: binary}
			if !binary {
				p.in.stream = decoded(file)
			}
			return t.port(p)
		})
		r.add("open-"+kind+"output-file", 1, 1, func(t *thread, a args) Value {
			file, err := os.Create(a.text(0))
			t.check(err)
			return t.outputFile(file, binary)
		})
	}
	r.add("file-exists?", 1, 1, func(_ *thread, a args) Value { return Bool(exists(a.text(0))) })
	r.add("delete-file", 1, 1, func(t *thread, a args) Value {
		t.check(os.Remove(a.text(0)))
		return Unspecified
	})
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (t *thread) readSource(path string) *source {
	file, err := os.Open(path)
	t.check(err)
	defer file.Close()
	src := &source{path, t.readAll(&input{stream: decoded(file)})}
	for i, c := range src.text {
		if c == 0 || c == utf8.RuneError && !strings.HasPrefix(src.text[i:], string(utf8.RuneError)) {
			panic(failAt(position{src, i}, "this file is not UTF-8 text; save it as UTF-8"))
		}
	}
	if t.in.options.OnLoad != nil {
		t.in.options.OnLoad(path)
	}
	return src
}

// beside finds a relative path beside the source that names it, or else leaves it as it is.
func beside(at position, path string) string {
	if at.source != nil && !filepath.IsAbs(path) {
		if near := filepath.Join(filepath.Dir(at.source.name), path); exists(near) {
			return near
		}
	}
	return path
}

func (x *expander) include(f form, foldCase bool) (forms []form) {
	if x.t.in.sandboxed {
		panic(failAt(f.at, "a sandbox cannot include files"))
	}
	for _, name := range x.elements(f, 2, variadic)[1:] {
		path, ok := name.v.Text()
		if !ok {
			panic(x.malformed(name))
		}
		if path = beside(f.at, path); !exists(path) {
			panic(failAt(name.at, "include: there is no file %s", path))
		}
		forms = append(forms, x.read(x.t.readSource(path), foldCase)...)
	}
	return forms
}

type noEvalKey struct{}

// WithoutEval returns a context under which eval and load raise refusal, for trusted code that
// works on what an untrusted caller gave it.
func WithoutEval(ctx context.Context, refusal error) context.Context {
	return context.WithValue(ctx, noEvalKey{}, refusal)
}

func addEval(r *registry) {
	for name, foldCase := range map[string]bool{"include": false, "include-ci": true} {
		r.syntax(name, splicing(`"file" ...`, func(x *expander, f form, _ *scope) []form { return x.include(f, foldCase) }))
	}
	target := func(t *thread, a args) *environment {
		if refusal, ok := t.ctx.Value(noEvalKey{}).(error); ok {
			panic(failWith(refusal))
		}
		if len(a) < 2 {
			return t.in.env
		}
		return as[environment](a.of(1, kindEnvironment))
	}
	r.control("eval", 1, 2, func(t *thread, a args) int {
		return t.prepare((&expander{t: t}).compile(form{v: a[0]}, target(t, a)))
	})
	// %file-forms returns a procedure that compiles the file's next form, or gives #f.
	r.add("%file-forms", 1, 2, func(t *thread, a args) Value {
		var caller position
		for call := range t.activations(t.pc) {
			if caller = call.origin.at; caller.source != nil {
				break
			}
		}
		x, env := &expander{t: t}, target(t, a)
		forms := x.read(t.readSource(beside(caller, a.text(0))), false)
		return wrap(kindPrimitive, &primitive{name: "load", min: 1, max: 1, run: func(t *thread, a args) Value {
			if a.count(0) == len(forms) {
				return Bool(false)
			}
			return (&expander{t: t, places: x.places}).compile(forms[a.count(0)], env)
		}})
	})
	r.add("interaction-environment", 0, 0, func(t *thread, _ args) Value { return t.in.env.value() })
	r.add("environment", 0, variadic, func(t *thread, a args) Value {
		env, x := newEnvironment(t.in, false), &expander{t: t}
		x.within = usage{form{v: List(Symbol("environment"))}, base().cells["import"].syntax}
		for _, set := range a {
			x.importInto(env, form{v: set})
		}
		return env.value()
	})
}
