package interp

// DefineMacro binds a name to syntax that rewrite turns into other code, given the operands as
// data. It is not hygienic, but the code may hold any value, such as a [Func], as a constant.
// rewrite runs holding the interpreter's lock.
func (in *Interp) DefineMacro(name, usage string, rewrite func(operands []Value) (Value, error)) {
	in.lock <- struct{}{}
	defer in.unlock()
	symbol := Symbol(name)
	in.env.bind(symbol, &cell{value: undefined, name: symbol, home: in.env, syntax: &syntax{usage: usage, rewrite: rewrite}})
	in.hostNames = append(in.hostNames, symbol)
}

// rewritten expands a use of a macro from Go. The operands keep their places in the source.
func (x *expander) rewritten(syn *syntax, f form) form {
	items, end := x.split(form{x.strip(f), f.at})
	if end.v != Nil {
		panic(failAt(f.at, "%s: bad syntax; write %s", brief(items[0].v), syn.usage))
	}
	operands, places := make([]Value, len(items)-1), map[Value]position{}
	for i, item := range items[1:] {
		operands[i], places[item.v] = item.v, item.at
	}
	code, err := syn.rewrite(operands)
	if err != nil {
		panic(failAt(f.at, "%s: %v", brief(items[0].v), err))
	}
	var place func(Value)
	place = func(v Value) {
		for ; v.is(KindPair); v = v.pair().cdr {
			if at, isOperand := places[v.pair().car]; isOperand {
				x.places[v.pair()] = at
			} else if _, inSource := x.places[v.pair()]; !inSource {
				place(v.pair().car)
			}
		}
	}
	if x.places != nil {
		place(code)
	}
	return form{code, f.at}
}
