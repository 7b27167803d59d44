local total = 0
for i = 0, 299999 do
  local line = "user" .. i .. "@example.org"
  local at = line:find("@", 1, true) - 1
  local name = line:sub(1, at):upper()
  total = total + #name + name:byte(at) + tonumber(name:sub(5, at)) + (name < "USER5" and 1 or 0)
end
print(total)
