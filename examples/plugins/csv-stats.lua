-- Counts, sums and averages a column of a CSV file, so that a model neither reads the rows nor adds them up.

local function cell(row, column)
  if row[column] then return row[column]:match("^%s*(.-)%s*$") end
  local names = {}
  for name in pairs(row) do names[#names + 1] = name end
  table.sort(names)
  error(("there is no column %q; there are: %s"):format(column, table.concat(names, ", ")), 0)
end

local function matches(row, where)
  for column, value in pairs(where) do
    if cell(row, column) ~= tostring(value) then return false end
  end
  return true
end

local function is_total(row)
  for _, text in pairs(row) do
    if text:lower():find("^%s*totals?:?%s*$") or text:lower() == "grand total" then return true end
  end
end

-- So that 0.1 + 0.2 reads 0.3.
local function tidy(number) return tonumber(("%.15g"):format(number)) end

local function summary(numbers)
  table.sort(numbers)
  local count, sum = #numbers, 0
  for _, number in ipairs(numbers) do sum = sum + number end
  return { count = count, sum = tidy(sum), mean = count > 0 and tidy(sum / count) or nil, min = numbers[1], max = numbers[count] }
end

errand.tool{
  name = "csv-stats",
  description = "Return the count, sum, mean, min and max of the numbers in a column of a CSV file, without any last row of totals.",
  params = {
    { name = "path", type = "string" },
    { name = "column", type = "string" },
    { name = "by", type = "string", optional = true, description = "a column to group by" },
    { name = "where", type = "record", optional = true, description = "columns and the values that a row must have" },
    { name = "skip", type = "integer", default = 0, description = "the number of lines above the header" },
  },
  effect = "read",
  run = function(args)
    local rows = errand.csv.decode(errand.call("read-file", { path = args.path }), { header = true, skip = args.skip })
    if #rows > 0 and is_total(rows[#rows]) then table.remove(rows) end -- it would count everything twice
    local groups = errand.record()
    for _, row in ipairs(rows) do
      local text = cell(row, args.column)
      if text ~= "" and matches(row, args.where or {}) then
        local number = not text:find("[^%d.eE+-]") and tonumber(text)
        if not number then return nil, ("%q in column %s is not a plain number such as 1234.5"):format(text, args.column) end
        local key = args.by and cell(row, args.by) or "all"
        groups[key] = groups[key] or {}
        table.insert(groups[key], number)
      end
    end
    if not args.by then return summary(groups.all or {}) end
    for key, numbers in pairs(groups) do groups[key] = summary(numbers) end
    return groups
  end,
}
