local plain, keyed, r = {}, {}, 1
for i = 1, 100000 do plain[i], keyed[i] = r, {-r, r} r = r * 16807 % 2147483647 end
table.sort(plain)
table.sort(keyed, function(a, b) return a[1] < b[1] end)
print(plain[501] + keyed[501][2])
