local odd = "a\200\255É\0z"
print(odd:upper():byte(1, -1)); print(odd:lower():byte(1, -1)); print(odd:reverse():byte(1, -1))
print(#odd, odd:len(), string.char(), string.char(65, "66", 200):byte(1, 3))
for i = -5, 5 do
  print(i, ("abc"):sub(i), ("abc"):byte(i))
  print(("abc"):find("", i)); print(("abc"):find("c", i, true)); print(("abc"):match(".", i))
  for j = -5, 5 do print(("abc"):sub(i, j), ("abc"):byte(i, j)) end
end
print(("abc"):byte()); print((""):byte())
print(("abc"):sub("2"), ("abc"):sub(1.9, 2.9), string.len(1 / 3), string.upper(1e20), string.rep(1, 3))
print(("ab"):rep(0), ("ab"):rep(-1), (""):rep(1e6), ("a" < "B"), ("a" < "ab"), ("\200" > "z"))

print(("%5s|%-5s|%.2s|%5.1s|%05s|%5s"):format("a", "b", "hello", "xyz", "c", "é"))
print(("%s %s %%d %c%c%3c"):format(1 / 3, 1e15, 65, 200, 66), ("no directives"):format(1))
print(("%q"):format('a "b" \\ \n \r \0 \t \200 é'), ("%q"):format(1))

print(("hello world"):find("o w")); print(("a.b"):find(".", 1, true)); print(("a.b"):find("%."))
print(("key = value"):match("^(%w+)%s*=%s*(%w+)$")); print(("abc"):match("x")); print(("abc"):find("()b()"))
print(("  trim  "):match("^%s*(.-)%s*$")); print(("f(a(b)c)d"):match("%b()")); print(("'a' 'b'"):match("%b''"))
print(("THE (quick) fox"):gsub("%f[%a]%a+%f[%A]", "<%0>")); print(([[say "hi" 'x']]):match([[(["'])(.-)%1]]))
print(("a]b-c^"):gsub("[]^-]", "_")); print(("a\0b"):gsub("%z", "0")); print(("héé"):gsub("[\128-\255]", "?"))
print(("abc"):gsub("", "-")); print(("abc"):gsub("b*", "-")); print(("aaa"):gsub("^a", "b")); print(("aaa"):gsub("a", "b", 2))
print(("aaa"):gsub("a", "b", 0)); print(("abc"):gsub("%w", "%1%%")); print(("abc"):gsub("()b", "%1")); print(("a"):gsub("a", 0.1 * 3))
print(("$a $b $c"):gsub("%$(%w)", { a = 1, b = false })); print(("ab"):gsub(".", setmetatable({}, { __index = function(_, k) return k:upper() end })))
print(("a=1,b=2"):gsub("(%w)=(%w)", function(k, v) if k == "a" then return v .. k end end))
for k, v in ("a=1, b=2"):gmatch("(%w+)=(%w+)") do print(k, v) end
for field in ("a,,b"):gmatch("[^,]*") do print(field) end
for caret in ("^a^a"):gmatch("^a") do print(caret) end
local words = ("one two"):gmatch("%a+")
print(words(), words(), words())

local all = {}
for code = 0, 255 do all[#all + 1] = string.char(code) end
all = table.concat(all)
for class in ("acdlpsuwxzACDLPSUWXZgy"):gmatch(".") do
  local kept, count = all:gsub("%" .. class, "")
  print(class, count, kept:byte(1, -1))
end

local long = ("word "):rep(100000)
print(select(2, long:gsub("%S+", "%0%0")), #long:match("^(.-)$"), #long:match(".*"))
