local SALES = "region,year,amount\nNorth,2026,0.1\nSouth,2026,40\nNorth,2027,0.2\nSouth,2027,\n"

local function stats(csv, args)
  errand.call("write-file", { "sales.csv", csv })
  args.path = "sales.csv"
  return errand.call("csv-stats", args)
end

test("it passes over a title, empty cells and a last row of totals", function()
  local result = stats("Sales\n" .. SALES .. "Total,,40.3\n", { column = "amount", skip = 1 })
  expect({ result.count, result.sum, result.min, result.max }, { 3, 40.3, 0.1, 40 })
end)

test("by groups the rows", function()
  expect(stats(SALES, { column = "amount", by = "region" }), {
    North = { count = 2, sum = 0.3, mean = 0.15, min = 0.1, max = 0.2 },
    South = { count = 1, sum = 40, mean = 40, min = 40, max = 40 },
  })
end)

test("where selects rows", function()
  expect(stats(SALES, { column = "amount", where = { year = 2026 } }).sum, 40.1)
  expect(stats(SALES, { column = "amount", where = { year = 1999 } }), { count = 0, sum = 0 })
end)

test("an error says how to put the call right", function()
  expect_error(function() stats(SALES, { column = "price" }) end, "there are: amount, region, year")
  expect_error(function() stats('amount\n"1,200"\n', { column = "amount" }) end, '"1,200" in column amount')
end)

test("a subagent needs read-file too", function()
  errand.call("write-file", { "sales.csv", SALES })
  local program = '(emit (hash-table-ref (csv-stats "sales.csv" "amount") "sum"))'
  stub_model(program, program, '(emit "cannot")')
  expect(errand.delegate{ goal = "Add up the sales.", tools = { "csv-stats", "read-file" } }, "40.3")
  expect(errand.delegate{ goal = "Add up the sales.", tools = { "csv-stats" } }, "cannot")
end)
