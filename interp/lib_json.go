package interp

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

func addJSON(r *registry) {
	r.define("json-null", null)
	r.predicate("json-null?", func(v Value) bool { return v == null })
	r.add("parse-json string->json", 1, 1, func(t *thread, a args) Value { return t.parseJSON(t.document(a), 1) })
	r.add("parse-json-lines", 1, 1, func(t *thread, a args) Value {
		var list listBuilder
		p, number := jsonParser{t: t}, 0
		for line := range t.lines(t.document(a)) {
			if number++; strings.TrimSpace(line) != "" {
				list.add(t, p.document(line, number))
			}
		}
		return list.end(Nil)
	})
	r.add("json->string", 1, 3, func(t *thread, a args) Value {
		pretty := t.options("json->string", a, 1, "pretty")[0]
		w := jsonWriter{textBuilder: textBuilder{t: t}, pretty: pretty != undefined && pretty.Truthy()}
		w.write(a[0], 0)
		return w.value()
	})
	r.add("json-lines->string", 1, 1, func(t *thread, a args) Value {
		w := jsonWriter{textBuilder: textBuilder{t: t}}
		for _, item := range t.elements(a, 0) {
			w.write(item, 0)
			w.add("\n")
		}
		return w.value()
	})
}

// document returns the first argument, a string, or the rest of it if it is a port.
func (t *thread) document(a args) (text string) {
	if a[0].is(KindPort) {
		text = t.readAll(t.input(a, 0, false))
	} else {
		text = a.text(0)
	}
	if t.scan(len(text)); !utf8.ValidString(text) {
		panic(complaint("the text is not UTF-8; save it as UTF-8"))
	}
	return text
}

type jsonWriter struct {
	textBuilder
	pretty bool
}

func (w *jsonWriter) write(v Value, depth int) {
	if depth > maxDataDepth {
		panic(complaint(errDataDepth.Error()))
	}
	switch text, isText := asText(v); {
	case v == null || v == Unspecified:
		w.add("null")
	case isText:
		w.quote(text)
	case v.is(KindBool):
		w.add(fmt.Sprint(v.Truthy()))
	case v.isExactInteger():
		w.add(w.t.formatNumber(v, 10))
	case v.isNumber() && isFinite(toFloat(v)):
		w.add(formatFloat(toFloat(v)))
	default:
		w.compound(v, depth)
	}
}

func (w *jsonWriter) compound(v Value, depth int) {
	count := 0
	if fields := w.t.asObject(v); fields != nil {
		w.add("{")
		for key, value := range fields {
			name, ok := keyText(key)
			if !ok {
				panic(wrongArgument{-1, key, "a string, a symbol or a number as a key"})
			}
			w.separate(count, depth+1)
			w.quote(name)
			if w.add(":"); w.pretty {
				w.add(" ")
			}
			w.write(value, depth+1)
			count++
		}
		w.close(count, depth, "}")
		return
	}
	items, ok := w.t.asArray(v)
	if !ok {
		panic(wrongArgument{-1, v, "a value that JSON can hold"})
	}
	w.add("[")
	for i, item := range items {
		w.separate(i, depth+1)
		w.write(item, depth+1)
	}
	w.close(len(items), depth, "]")
}

func (w *jsonWriter) separate(i, depth int) {
	if i > 0 {
		w.add(",")
	}
	if w.pretty {
		w.add("\n")
		w.repeat("  ", depth)
	}
}

func (w *jsonWriter) close(count, depth int, closer string) {
	if count > 0 {
		w.separate(0, depth)
	}
	w.add(closer)
}

func (w *jsonWriter) quote(text string) {
	w.add(`"`)
	start := 0
	for i, c := range text {
		if c >= ' ' && c != '"' && c != '\\' && c != utf8.RuneError && i-start < chunkSize {
			continue
		}
		w.add(text[start:i])
		_, size := utf8.DecodeRuneInString(text[i:])
		switch short := strings.IndexRune("\"\\\n\r\t", c); {
		case short >= 0:
			w.add(`\"\\\n\r\t`[2*short:][:2])
		case c < ' ':
			w.add(fmt.Sprintf(`\u%04x`, c))
		default:
			w.addChar(c)
		}
		start = i + size
	}
	w.add(text[start:])
	w.add(`"`)
}
