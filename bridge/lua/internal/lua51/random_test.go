package lua51

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

var seeds = flag.Uint64("seeds", 3, "how many seeds each random comparison with lua5.1 tries")

// forSeeds compares a script of generated cases. Each case prints its source with its results.
func forSeeds(t *testing.T, prelude string, cases int, generate func(g generator) string) {
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			g := generator{rand.New(rand.NewPCG(seed, 0))}
			var script strings.Builder
			script.WriteString(prelude)
			for range cases {
				fmt.Fprintf(&script, "case[====[%s]====]\n", generate(g))
			}
			compare(t, script.String())
		})
	}
}

type generator struct{ *rand.Rand }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// several joins from one to most pieces.
func (g generator) several(most int, separator string, piece func() string) string {
	pieces := make([]string, 1+g.IntN(most))
	for i := range pieces {
		pieces[i] = piece()
	}
	return strings.Join(pieces, separator)
}

// fill replaces each capital letter of a form: V by a variable, W by a list of them, N by a number,
// E by any expression, L by a list of them, and B by a block.
func (g generator) fill(form string, depth int) string {
	var out strings.Builder
	for _, c := range form {
		switch c {
		case 'V':
			out.WriteString(g.variable())
		case 'W':
			out.WriteString(g.several(3, ", ", g.variable))
		case 'N':
			out.WriteString(g.number(depth - 1))
		case 'E':
			out.WriteString(g.expression(depth - 1))
		case 'L':
			out.WriteString(g.several(3, ", ", func() string { return g.expression(depth - 1) }))
		case 'B':
			out.WriteString(g.several(3, "; ", func() string { return g.statement(depth - 1) }))
		default:
			out.WriteRune(c)
		}
	}
	return out.String()
}

func (g generator) variable() string {
	return g.pick("a", "b", "c", "a", "b", "c", "up", "global", "t.x", "t[1]", "t[a or 1]")
}

func (g generator) number(depth int) string {
	if depth <= 0 {
		return g.fill(g.pick("1", "2", "7", "0.1", "-3", "'010'", "num(V)", "#t.list"), 0)
	}
	return g.fill(g.pick("N + N", "N - N", "N * 3", "N / 4", "N % 5", "(N) ^ 2", "(1 + - N)", "num(E)", "(E and N or N)"), depth)
}

func (g generator) expression(depth int) string {
	if depth <= 0 {
		return g.fill(g.pick("V", "V", "V", "nil", "true", "false", "4", "'s'", "...", "(...)", "id()"), 0)
	}
	return g.fill(g.pick(
		"V", "num(N)", "E and E", "E or E", "(E and E)", "(E or E)", "not E", "(E) == (E)", "(E) ~= (E)",
		"(num(N) < num(N))", "(num(N) >= num(N))", "id(L)", "(id(L))", "t:pass(L)", "trace(L)", "select('#', L)",
		"({L})[2]", "({E, k = E, L}).k", "(str(E) .. num(N) .. str(E))", "(function(c, ...) return L end)(L)",
	), depth)
}

func (g generator) statement(depth int) string {
	if depth <= 0 {
		return g.fill(g.pick("V = E", "W = L", "W = W", "trace(L)", "local a, b = L", "local c = E", "keep(function() return a, b, c end)"), 3)
	}
	return g.fill(g.pick(
		"W = L", "V = E", "do B end", "if E then B elseif E then B else B end",
		"for c = 1, 2 do B; if E then B; break end; B end",
		"for b, c in ipairs{L} do B end",
		"do local n = 0; while n < 2 and (E) do n = n + 1; B end end",
		"do local n = 0; repeat n = n + 1; B until n > 1 or (E) end",
		"pcall(function(...) B; error() end, L)",
		"coroutine.wrap(function(...) B; coroutine.yield() end)(L)",
	), depth)
}

const programPrelude = `
function id(...) return ... end
function str(x) return tostring(x) end
function num(x) return type(x) == "number" and x ~= 0 and math.abs(x) < 1e9 and x or 5 end
function case(source)
  local log, kept = {}, {}
  function trace(...)
    for i = 1, select("#", ...) do log[#log + 1] = tostring((select(i, ...))) end
    return ...
  end
  function keep(f) kept[#kept + 1] = f end
  global = nil
  local t = { list = { 1, 2 }, pass = function(_, ...) return ... end }
  local f = assert(loadstring("local t, up = ...; return function(a, b, c, ...) " .. source .. "; trace(a, b, c, up, ...) end"))
  f(t, 9)(1, false, "c", "v", nil)
  for _, closure in ipairs(kept) do trace(closure()) end
  print(source, table.concat(log, " "), global, t.x, t[1])
end
`

func TestRandomProgramsAgreeWithLua51(t *testing.T) {
	forSeeds(t, programPrelude, 300, func(g generator) string { return g.fill("B; B", 1+g.IntN(3)) })
}

const patternPrelude = `
local function show(...)
  local parts = {}
  for i = 1, select("#", ...) do parts[i] = tostring((select(i, ...))) end
  return table.concat(parts, ",")
end
local function all(s, p)
  local found = {}
  for a, b in s:gmatch(p) do found[#found + 1] = show(a, b) end
  return unpack(found)
end
function case(text)
  local s, p = text:match("^(.-)|(.*)$")
  print(text, show(pcall(string.find, s, p)), show(pcall(string.match, s, p, 2)), show(pcall(all, s, p)),
    show(pcall(string.gsub, s, p, "<%0%1>")), show(pcall(string.gsub, s, p, show, 2)))
end
`

func TestRandomPatternsAgreeWithLua51(t *testing.T) {
	forSeeds(t, patternPrelude, 3000, func(g generator) string {
		subject := g.several(10, "", func() string { return g.pick("a", "a", "b", "b", "1", " ", "(", ")", "-", "]", "^", "") })
		class := func() string {
			return g.pick("a", "b", ".", "%a", "%d", "%S", "%(", "[ab]", "[^a]", "[a-c1]", "[]%d-]") + g.pick("", "", "*", "+", "-", "?")
		}
		return subject + "|" + g.pick("", "", "", "^") + g.several(4, "", func() string {
			stray := g.pick("(", ")", "[", "]", "%", "^", "$", "-", "*", "[^")
			return g.pick(class(), class(), class(), class(), "("+class()+")", "("+class()+class()+")",
				g.pick("()", "%1", "%2", "%b()", "%bab", "%f[%a]", "%f[^a]"), stray)
		}) + g.pick("", "", "", "$")
	})
}
