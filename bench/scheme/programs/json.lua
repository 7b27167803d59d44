local function encode(v)
  if type(v) == "string" then return '"' .. v:gsub('["\\]', "\\%0") .. '"' end
  if type(v) ~= "table" then return tostring(v) end
  local parts = {}
  if v[1] ~= nil then
    for i = 1, #v do parts[i] = encode(v[i]) end
    return "[" .. table.concat(parts, ",") .. "]"
  end
  for key, value in pairs(v) do parts[#parts + 1] = encode(key) .. ":" .. encode(value) end
  return "{" .. table.concat(parts, ",") .. "}"
end
local function decode(s, i)
  local c = s:byte(i)
  if c == 34 then local j = s:find('"', i + 1, true) return s:sub(i + 1, j - 1), j + 1 end
  if c == 116 then return true, i + 4 end
  if c == 102 then return false, i + 5 end
  if c ~= 91 and c ~= 123 then
    local n = 0
    while c >= 48 and c <= 57 do n = n * 10 + c - 48 i = i + 1 c = s:byte(i) end
    return n, i
  end
  local t = {}
  repeat
    local key, after = #t + 1, i
    if c == 123 then key, after = decode(s, i + 1) end
    local value, rest = decode(s, after + 1)
    t[key] = value
    i = rest
  until s:byte(i) ~= 44
  return t, i + 1
end
local tickets, sum = {}, 0
for i = 0, 1999 do tickets[i + 1] = {id = i, title = "ticket " .. i, open = i % 2 == 0, tags = {"a", "b"}} end
for _ = 1, 10 do for _, t in ipairs((decode(encode(tickets), 1))) do sum = sum + t.id + #t.tags end end
print(sum)
