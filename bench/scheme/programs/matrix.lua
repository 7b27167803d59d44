local function matrix(n, cell)
  local rows = {}
  for i = 1, n do
    local row = {}
    for j = 1, n do row[j] = cell(i, j) end
    rows[i] = row
  end
  return rows
end
local function product(a, b, n)
  return matrix(n, function(i, j)
    local row, sum = a[i], 0.0
    for k = 1, n do sum = sum + row[k] * b[k][j] end
    return sum
  end)
end
local a = matrix(200, function(i, j) return 0.5 * (i + j - 2) end)
print(math.floor(product(a, a, 200)[102][8] + 0.5))
