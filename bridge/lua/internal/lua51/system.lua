-- Mends gopher-lua's io, and adds dofile and require.
local max_string = ...
local file = getmetatable(io.stdout)
local close, read, write = file.close, file.read, file.write
local input, open, output = io.input, io.open, io.output
local hosts = { [io.stdin] = true, [io.stdout] = true, [io.stderr] = true }

local function or_raise(value, problem)
  if not value then error(problem, 3) end
  return value
end

-- Passes the arguments on, with each number converted.
local function numbers(convert, ...)
  local args, count = { ... }, select("#", ...)
  for i = 1, count do
    if type(args[i]) == "number" then args[i] = convert(args[i]) end
  end
  return unpack(args, 1, count)
end

local function bounded(size) return math.min(size, max_string) end

function file:read(...) return read(self, numbers(bounded, ...)) end
function file:write(...) return write(self, numbers(tostring, ...)) end

function file:close()
  if hosts[self] then return nil, "cannot close standard file" end
  return close(self)
end

-- gopher-lua's own iterators cut lines at 4096 bytes.
function file:lines()
  return function() return (read(self)) end
end

function io.lines(path)
  if path == nil then return input():lines() end
  local f = or_raise(open(path))
  return function()
    local line = read(f)
    if not line then close(f) end
    return line
  end
end

function io.close(f) return (f or output()):close() end
function io.read(...) return input():read(...) end
function io.write(...) return output():write(...) end

-- gopher-lua's own does not empty the file.
function io.output(target)
  if target == nil then return output() end
  if type(target) == "string" then target = or_raise(open(target, "w")) end
  return output(target)
end

function dofile(path) return or_raise(loadfile(path))() end

package = {
  path = "", -- not the working directory, whose contents are not trusted
  preload = {},
  loaded = { _G = _G, coroutine = coroutine, io = io, math = math, os = os, string = string, table = table },
}

local function find_module(name)
  for template in package.path:gmatch("[^;]+") do
    local path = template:gsub("%?", function() return (name:gsub("%.", "/")) end)
    local f = open(path)
    if f then
      close(f)
      return loadfile(path)
    end
  end
  return nil, ("module '%s' not found in package.preload or package.path"):format(name)
end

function require(name)
  local loaded = package.loaded
  if not loaded[name] then
    local module = (package.preload[name] or or_raise(find_module(name)))(name)
    if module ~= nil then loaded[name] = module end
    if loaded[name] == nil then loaded[name] = true end
  end
  return loaded[name]
end
