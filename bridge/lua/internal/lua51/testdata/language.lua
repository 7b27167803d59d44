#!/usr/bin/env lua5.1
local function id(...) return ... end
local function none() end

do -- assignment
  local a, b = 1, 2
  a, b = b, a; print(a, b)
  a, b = a + 1, a + b; print(a, b)
  local t, i = { 1, 2, 3 }, 1
  i, t[i] = i + 1, 20; print(i, t[1], t[2])
  t[i], i = 30, i + 1; print(i, t[2], t[3])
  t[1], t[2] = t[2], t[1]; print(t[1], t[2])
  t.x, a, G = a, b, a; print(t.x, a, G)
  a, b = none(); print(a, b)
  a, b = 1, 2, print("extra"); print(a, b)
  a, a = 1, 2; print(a)
  a = { a, a }; print(a[1], a[2])
  local function last_parameter(x, s) s = id(x .. s, s); return s end
  print(last_parameter("a", "b"))
  local function method_on_parameter(s) s = s:rep(#s); return s end
  print(method_on_parameter("ab"))
end

do -- logical operators
  local yes, no, t = 1, false, { no = false }
  local x = 5; x = t.no and 1; print(x)
  x = 5; x = id(nil) and x; print(x)
  x = 5; x = (id(1) or 2) and x; print(x)
  x = 5; x = no or x; print(x)
  print(yes and no or nil, no and yes, nil or no, not (yes and no), 1 < 2 and "y" or "n")
  print("a" .. (no and "b" .. "c" or "d" .. "e"), "a" .. (yes and "x" or "d" .. "e"))
  print(("a" .. "b") .. "c", 1 .. 2)
end

do -- scope
  local f = "outer"
  local f = function() return f end
  print(f())
  local function g(n) return n == 0 and "done" or g(n - 1) end
  print(g(3))
  local x = 1
  do local x = x + 1; print(x) end
  print(x)
end

do -- upvalues
  local fs = {}
  for i = 1, 3 do fs[i] = function() i = i + 1; return i end end
  print(fs[1](), fs[1](), fs[2]())
  for i = 1, 3 do
    if i == 2 then
      local kept = "kept"
      fs.broke = function() return kept end
      break
    end
  end
  local a, b, c, d, e, f = 1, 2, 3, 4, 5, 6
  print(fs.broke())
  local n = 0
  repeat
    local m = n
    fs[n] = function() return m end
    n = n + 1
  until m == 2
  print(fs[0](), fs[1](), fs[2]())
  while n > 0 do local m = n; fs[n] = function() return m end; n = n - 1 end
  print(fs[1](), fs[3]())

  local count = 0
  local function bump() count = count + 1 end
  pcall(error, "x"); bump(); print(count)
  pcall(function() bump(); return nil + 1 end); bump(); print(count)
  xpcall(function() local mine = "mine"; fs.x = function() return mine end; error() end, bump)
  print(id(1, 2, 3, 4, 5, 6), fs.x(), count)
end

do -- loops
  for i = 1, 0 do print("never") end
  for i = 3, 1, -1 do print(i) end
  for i = 0, 1, 0.25 do print(i) end
  for i = "1", "2" do print(i) end
  for i = 1, 2 do local j = i; i = 10; print(j) end
  for i = 1, math.huge do if i > 2 then break end print(i) end
  for k in pairs({ 1, 2 }) do break end
  for k, v in next, id({ "a" }), nil do print(k, v) end
  for k in id(id)(next, { "a" }) do print(k) end
  for a, b, c, d in ipairs({ "a" }) do print(a, b, c, d) end
  do local a, b, c = 1, 2, 3 end
  for x in function(s, c) print(s, c) end do end
  while true do break end
  while false do end
  repeat break until false
end

do -- varargs
  print(select("#"), select("#", nil, nil), select(-1, 1, 2, 3), select(2, "a", "b", "c"))
  print(select(5, 1), select("2", "a", "b"))
  print((id(1, 2)), id(1, 2), id(3, 4))
  print(none()); print((none()))
  local function rest(a, ...) local b, c = ...; return a, b, c, (...), select("#", ...), ... end
  print(rest()); print(rest(1, 2)); print(rest(1, 2, nil, 4))
  local function old(...) return arg.n, arg[1], arg[3] end
  print(old("a", nil, "c"))
  print(#{ id(1, nil, 3) }, unpack({ 1, nil, 3 }))
  local function countdown(n, ...) if n == 0 then return ... end return countdown(n - 1, ...) end
  print(countdown(100000, "a", "b"))
end

do -- constructors and large functions
  local t = { 1, 2, x = id(3, 4) }; print(#t, t.x)
  t = { [1] = "a", "b", [3] = "c"; id("d") }; print(t[1], t[2], t[3])
  for _, n in ipairs { 49, 50, 51, 100, 26000 } do
    local items = {}
    for i = 1, n do items[i] = i end
    items = table.concat(items, ",")
    for _, tail in ipairs { "", ", x = 0, y = 0", ", ...", ", x = ..., 7" } do
      t = assert(loadstring("return {" .. items .. tail .. "}"))("p", "q")
      print(n, #t, t[1], t[n], t[n + 1], t[n + 2], t.x)
    end
  end
  local lines = { "local t, s = {}, 0" }
  for i = 1, 600 do
    lines[#lines + 1] = ("function t:m%d() return %d.5 end; G%d = t:m%d(); t.f%d = G%d; s = s + t.f%d"):format(i, i, i, i, i, i, i)
  end
  print(loadstring(table.concat(lines, "\n") .. " return s")())
  print(loadstring("return 0" .. ("+1"):rep(2000))())
end

do -- metamethods
  local mt = {}
  for _, event in ipairs { "add", "sub", "mul", "div", "mod", "pow", "concat" } do
    mt["__" .. event] = function(a, b) return event .. ":" .. type(a) .. ":" .. type(b) end
  end
  mt.__unm = function() return "unm" end
  mt.__len = function() return 99 end
  mt.__call = function(self, ...) return "call", ... end
  mt.__tostring = function() return "object" end
  mt.__eq = function() return 1 end
  mt.__lt = function(a, b) return a.n < b.n end
  local a, b = setmetatable({ n = 1 }, mt), setmetatable({ n = 2 }, mt)
  print(a + 1, 1 - a, "2" * a, a / "x", "x" + a, a % 2, 2 ^ a, -a, #a, a, a(1, 2))
  print(a .. "x", 1 .. a, "x" .. "y" .. a, a .. "x" .. "y")
  print(a == b, a ~= b, a < b, a <= b, a > b, a >= b, a == 1, rawequal(a, b))
  print((function() return a(3) end)(), pcall(a, 4))
  local proxy = setmetatable({}, {
    __index = function(_, k) return k .. "!" end,
    __newindex = function(t, k, v) rawset(t, k, v * 2) end,
    __metatable = "locked",
  })
  proxy.a = 2
  print(proxy.a, proxy.b, proxy[1], getmetatable(proxy), rawset(proxy, "c", 1) == proxy)
  print(getmetatable("").__index == string, string.__index, ("x").nothing)
end

do -- chunks and environments
  local f = loadstring("return x, ...")
  print(setfenv(f, { x = 1 })(2), getfenv(f).x, getfenv() == _G, getfenv(print) == _G)
  print((function() setfenv(1, { y = 3 }); return y end)())
  local pieces, i = { "local a, b = 1, 2; ", "a, b = b, a; ", "return a, b" }, 0
  print(load(function() i = i + 1; return pieces[i] end)())
  print((load(function() error("reader") end)))
  print(pcall(loadstring("error('x')")))
  print(pcall(loadstring("error('x')\n", "=named")))
  print(pcall(loadstring("error('x') -- a first line that goes on for too long to show")))
  for _, bad in ipairs { "x =", "x = 1e", "break", "goto a", "::a::", "return function() return ... end", "x = 'a\nb'" } do
    local ok, message = loadstring(bad, "=c")
    print(ok, message:match("^c:%d+:"))
  end
  print("\65\066\0671\z", [[
a]], [==[]]]==], 'a\
b')
end
