local function checked(n) if n % 4 == 0 then error({message = "multiple of four:", n}) end return n end
local total = 0
for i = 0, 599999 do
  local ok, result = pcall(function() return 1 + checked(i) end)
  total = total + (ok and result or -1)
end
print(total)
