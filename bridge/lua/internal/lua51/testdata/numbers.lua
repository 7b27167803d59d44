print(0.1 + 0.2, 1 / 3, 100 / 3, 1e14, 1e15, 123456789012345, 2 ^ 53, 2 ^ 63, 1e100, 1e-5, 0.0001, -1.5e-7)
print(1 / 0, -1 / 0, math.huge, math.huge == 1 / 0, 1e999, 99999999999999.9, 3.14159265358979)
print(0.1 + 0.2 .. "", 1e15 .. "", 10 / 2 .. "", table.concat({ 0.1 * 3, 2 ^ 60 }, " "), ("x"):rep(2 / 3 * 3))
print(010, 0010, 00, 0x10, 0xfF, 0xffffffffffffffff, 1e2, 1E+2, .5, 3., 007.5)
print("010" + 1, "00011" - 0, "0x10" * 1, " 5 " / 2, "1e1" % 3, "010" ^ 2, -"010", "10" + "08")

for _, text in ipairs {
  "10", "010", "1e3", "1E-2", " 7 ", "\t7\r\n", "-0x1f", "0X1p4", "0x.8", "+5", "- 5", "5.", ".5", ".", "", " ",
  "1_000", "0b11", "0o7", "0x", "1e", "1 2", "12abc", "1e400", "inf", "9223372036854775808", "1,5", "1f",
} do
  print(text, tonumber(text), (pcall(function() return text + 0 end)))
end
print(tonumber("ff", 16), tonumber("0xFF", 16), tonumber("z", 36), tonumber("8", 8), tonumber(11, 2), tonumber("1.5", 10))
print(tonumber("1.5", 16), tonumber("", 2), tonumber("-1", 16), tonumber(nil), tonumber({}), tonumber(true))

local values = { -7, -2.5, -1, 0.1, 1, 3, 5.3, 1e18, 2147483647 }
for _, a in ipairs(values) do
  for _, b in ipairs(values) do
    print(a, b, ("%.17g %.17g"):format(a % b, math.fmod(a, b)))
  end
end
print(5 % 0 ~= 5 % 0, 5 % math.huge ~= 5, 2 ^ 3 ^ 2, -2 ^ 2, 2 ^ -1, 0 ^ 0, 2 ^ 0.5, 2 ^ 1024, (-2) ^ 3, 8 ^ (1 / 3))
for _, x in ipairs { 10, 1.05, 0.9, -3.7, 7 } do
  for n = -22, 22 do print(x, n, ("%.17g"):format(x ^ n)) end
end
print(("%.17g"):format(1.0001 ^ 3650))
for n = -20, 22 do print(math.log10(tonumber("1e" .. n)) == n) end

print(math.floor(-2.5), math.ceil(2.1), math.floor("3.7"), math.abs(-2), math.sqrt(2), math.mod(-5, 3), math.pow(2, 10))
print(math.max(1, "5", 3), math.min(2, -1), math.modf(-3.75)); print(math.modf(math.huge)); print(math.frexp(10))
print(math.ldexp(1, 4), math.deg(1), math.rad(30), math.exp(1), math.log(10), math.log10(2), math.log(0), math.pi)
print(math.sin(1), math.cos(1), math.tan(1), math.asin(0.5), math.acos(0.5), math.atan(2), math.atan2(1, -1))
print(math.sinh(1), math.cosh(1), math.tanh(1), math.log(8) / math.log(2))

math.randomseed(7)
local first = math.random(1000000)
math.randomseed(7)
print(first == math.random(1000000), math.random(3, 3), math.random() < 1)

for _, flags in ipairs { "", "-", "+", " ", "#", "0", "+0", "-0", "#0" } do
  for _, size in ipairs { "", "8", ".0", ".3", "12.5" } do
    for verb in ("dioxXueEfgG"):gmatch(".") do
      local format, line = "%" .. flags .. size .. verb, {}
      for _, x in ipairs { 0, 1, -1, 2.5, -3.99, 255, 0.00001234, 100000, 123456789, 2 ^ 53 } do
        line[#line + 1] = format:format(x)
      end
      print(format, table.concat(line, "|"))
    end
  end
end
print(("%f %5.1f %+e %G %08g"):format(1 / 0, -1 / 0, 1 / 0, 1 / 0, 1 / 0), ("%d %.2f"):format("12", "1.005"))
