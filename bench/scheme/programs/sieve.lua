local function count_primes(n)
  local composite, count = {}, 0
  for i = 1, n do composite[i] = false end
  for i = 2, n do
    if not composite[i] then
      count = count + 1
      for j = i * i, n, i do composite[j] = true end
    end
  end
  return count
end
local sum = 0 for _ = 1, 5 do sum = sum + count_primes(1000000) end
print(sum)
