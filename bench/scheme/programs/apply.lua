local function sum(...) local numbers, total = {...}, 0 for i = 1, #numbers do total = total + numbers[i] end return total end
local function logged(f) return function(...) return f(1, ...) end end
local function split(n) return math.floor(n / 7), n % 7 end
local f, total = logged(sum), 0
for i = 0, 499999 do local q, r = split(i) total = total + f(q, r, math.max(q, r)) end
print(total)
