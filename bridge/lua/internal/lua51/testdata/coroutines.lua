local co = coroutine.create(function(...)
  print("start", ...)
  local a, b, c = coroutine.yield()
  print(a, b, c)
  print(coroutine.yield(nil))
  local one = coroutine.yield(1, 2)
  print(one, "after")
  return coroutine.yield("tail")
end)
print(coroutine.status(co), coroutine.resume(co, 1, nil))
print(coroutine.resume(co, "only"))
print(coroutine.resume(co))
print(coroutine.resume(co, "x", "y", "z"))
print(coroutine.resume(co, "last", nil))
print(coroutine.status(co), coroutine.resume(co))
print(coroutine.resume(coroutine.create(function() end)))

local function walk(tree)
  if type(tree) ~= "table" then return coroutine.yield(tree) end
  for _, child in ipairs(tree) do walk(child) end
end
for leaf in coroutine.wrap(function() walk { 1, { 2, { 3 } }, 4 } end) do print(leaf) end

local outer
outer = coroutine.create(function()
  print(coroutine.running() == outer, coroutine.status(outer), coroutine.resume(outer))
  print(pcall(function() return coroutine.running() == outer, coroutine.status(outer) end))
  coroutine.wrap(function() print(coroutine.status(outer), coroutine.resume(outer)) end)()
  print(pcall(coroutine.wrap(function() coroutine.yield("inner") end)))
  coroutine.yield("still works")
end)
print(coroutine.resume(outer)); print(coroutine.running())

local count, kept = 0
print(coroutine.resume(coroutine.create(function()
  local mine = "mine"
  kept = function() count = count + 1; return mine end
  missing.x = 1
end)))
print(kept(), count)
local failing = coroutine.wrap(function() error("inside") end)
print(pcall(function() failing() end)); print(pcall(function() failing() end)); print(coroutine.running())
print(select(2, pcall(coroutine.wrap(function() error({ code = 1 }) end))).code)
print(coroutine.resume(coroutine.create(function() error("level", 2) end)))

for _, across in ipairs {
  function() assert(pcall(coroutine.yield)) end,
  function() for _ in function() coroutine.yield() end do end end,
  function() return setmetatable({}, { __index = function() coroutine.yield() end }).x end,
  function() table.sort({ 1, 2 }, function() coroutine.yield() end) end,
  function() ("a"):gsub(".", function() coroutine.yield() end) end,
} do
  local ok, message = coroutine.resume(coroutine.create(across))
  print(ok, message:match("attempt to yield.*"))
end
print(pcall(coroutine.yield))
print(pcall(coroutine.create)); print(pcall(coroutine.resume, {}))

local function forever() return 1 + forever() end
print(coroutine.resume(coroutine.create(forever)))
