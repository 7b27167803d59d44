local lengths = {}
local function collatz(n)
  if n == 1 then return 1 end
  local found = lengths[-n] -- negative, or gopher-lua makes an array that long
  if not found then
    found = 1 + collatz(n % 2 == 0 and math.floor(n / 2) or 3 * n + 1)
    lengths[-n] = found
  end
  return found
end
local best = 0 for i = 1, 200000 do best = math.max(best, collatz(i)) end
print(best)
