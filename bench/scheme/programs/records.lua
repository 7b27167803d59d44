local function add(a, b) return {x = a.x + b.x, y = a.y + b.y} end
local function step(p)
  p.at = add(p.at, p.speed)
  if p.at.x < 0 or p.at.x > 1000 then p.speed = {x = -p.speed.x, y = p.speed.y} end
end
local particles = {}
for i = 0, 999 do particles[i + 1] = {at = {x = i, y = 0}, speed = {x = 1 + i % 7, y = 1}} end
for _ = 1, 1000 do for i = 1, #particles do step(particles[i]) end end
local sum = 0 for _, p in ipairs(particles) do sum = sum + p.at.x + p.at.y end
print(sum)
