package interp

import "errors"

// Serialize returns text from which [Deserialize] makes what [Value.Copy] would.
func (v Value) Serialize() (string, error) {
	e := exporter{t: unmetered(), tagging: true}
	tagged, err := e.copied(v)
	if err != nil {
		return "", err
	}
	text, _ := tagged.Write(0)
	return text, nil
}

// What the reader has no syntax for is written as a vector that starts with a keyword, and so is every true vector.
func tag(name string, items ...Value) Value {
	return Vector(append([]Value{Keyword(name)}, items...)...)
}

// Deserialize reads the text of [Value.Serialize].
func Deserialize(text string) (v Value, err error) {
	forms, err := Read("", text)
	if err != nil || len(forms) != 1 {
		return Unspecified, errors.Join(err, errors.New("the text is not one serialized value"))
	}
	t := unmetered()
	defer t.recoverInto(&err)
	return t.untag(forms[0].Datum), nil
}

func (t *thread) untag(v Value) Value {
	for list := v; list.is(KindPair); list = list.pair().cdr {
		if list.pair().car = t.untag(list.pair().car); list.pair().cdr.is(KindVector) {
			list.pair().cdr = t.untag(list.pair().cdr)
			break
		}
	}
	if !v.is(KindVector) {
		return v
	}
	name, items := v.items()[0], v.items()[1:]
	for i, item := range items {
		items[i] = t.untag(item)
	}
	switch name {
	case Keyword("vector"):
		return Vector(items...)
	case Keyword("table"):
		return t.tableOf(items)
	}
	return Unspecified
}
