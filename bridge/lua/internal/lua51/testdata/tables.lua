local function show(t) print(#t, table.concat(t, ",")) end

local t = {}
table.insert(t, "a"); table.insert(t, 1, "b"); table.insert(t, 3, "c"); table.insert(t, "2", "d"); show(t)
print(table.remove(t), table.remove(t, 1)); show(t)
print(table.remove(t, 5)); print(table.remove(t, 0)); print(table.remove({})); print(table.remove(t, nil)); show(t)
t = { 1, 2, 3 }; t[3] = nil
print(table.remove(t)); show(t)
t = { 3, 1, 2, 0 }; t[4] = nil; table.sort(t, nil); show(t)
t = { "b", "A", "c" }; table.sort(t, function(a, b) return a:lower() > b:lower() end); show(t)
print(table.concat({ 1, 2, 3 }, ", ", 2), table.concat({ 1, 2, 3 }, 0, 1, 2), table.concat({}, "x"), table.concat({ [0] = "z" }, "", 0, 0))
print(type(table.concat({ 1 })), table.maxn({ 1, [10] = 1, [20.5] = 1, x = 1 }), table.maxn({}), table.getn({ 1, 2 }))
print(unpack({ [-1] = "m", [0] = "z", "a" }, -1, 2)); print(unpack({}, 2, 1))
print(table.foreach({ a = 1 }, function(k, v) return k .. v end), table.foreachi({ "x", "y" }, print))
print(next({})); print(next({ 5 }))

t = {}
for i = 1, 50000 do t[i] = (i * 7919) % 50021 end
table.sort(t)
print(#table.concat(t, ","), t[1], t[50000], select("#", unpack(t, 1, 7000)), math.max(unpack(t, 1, 7000)))
while #t > 0 do t[#t] = nil end
print(next(t))

-- Every key is visited once, whatever is cleared on the way.
for _, clear in ipairs {
  function(t, k) t[k] = nil end,
  function(t, k) t[k] = nil; return #t end,
  function(t, k) if k == 3 then table.remove(t); table.remove(t) end end,
} do
  local seen = {}
  t = { 1, 2, 3, a = 1, b = 2, [0] = 1, [-1] = 1, [1.5] = 1, [2 ^ 40] = 1 }
  for k in pairs(t) do seen[#seen + 1] = tostring(k); clear(t, k) end
  table.sort(seen); show(seen)
end

t = { [20240101] = "date", [1e7] = "big" }
print(#t, t[20240101], rawget(t, 1e7), table.maxn(t), unpack(t, 1e7, 1e7))
