local function latest(csv)
  local result = errand.call("technical-analysis", { csv })
  return { result.date, result.close, result.prices }
end

test("files as people save them read alike", function()
  for _, csv in ipairs({
    "Date,Close\n2027-01-12,999.5\n2027-01-13,1234.5",
    "Date,Close\r\n2027-01-13,1234.5\r\n2027-01-12,999.5\r\n",
    "\239\187\191Date;Close\n12.01.2027;999,50 €\n13.01.2027;1.234,50 €\n",
    "sep=;\nDate;Close (CHF)\n12/01/2027;999.50\n13/01/2027;1'234.50\n",
    'Date,Close/Last\n01/13/2027,"$1,234.50"\n1/12/2027,$999.50\n',
    'Prices, daily\n\nDate,Price\n"Jan 13, 2027",1234.5\n"December 31, 2026",999.5\nTotal,2234\n',
    "DATE\tAdj Close\tClose*\n31-Dec-26\t1\t999.5\n13-Jan-27\t1\t1234.5\n",
    "date, close\n20270111, 999.5\n20270112, null\n20270113, 1234.5\n20270114,\n",
  }) do
    expect({ csv, latest(csv) }, { csv, { "2027-01-13", 1234.5, 2 } })
  end
end)

test("a lone column is read in its order", function() expect(latest("Close\n2,5\n1,5\n"), { errand.null, 1.5, 2 }) end)

test("times of day are put in order", function()
  expect(latest("Time,Close\n1/13/2027 1:00 PM,3\n1/13/2027 9:30 AM,1\n1/13/2027 12:00 PM,2\n"), { "2027-01-13 13:00:00", 3, 3 })
end)

test("what cannot be read for certain is refused", function()
  for csv, cause in pairs({
    ["Date,Close\n01/02/2027,1\n02/02/2027,2\n"] = 'the date "01/02/2027"',
    ["Date,Close\n13/01/2027,1\n01/14/2027,2\n"] = 'the date "01/14/2027"',
    ["Date,Close\n1701011200,1\n"] = 'the date "1701011200"',
    ["Date,Close\n2027-01-12,1\n,1\n"] = 'the date ""',
    ['Date,Close\n2027-01-12,"1,234"\n'] = "1,234 could have decimals or thousands",
    ["Date;Close\n2027-01-12;1.234\n"] = "1.234 could have decimals or thousands",
    ["Date;Close\n2027-01-12;1,5\n2027-01-13;1.5\n"] = '"1.5" in column Close',
    ["Date,Close\n2027-01-12,1.2K\n"] = '"1.2K" in column Close',
    ["Date,Close\n2027-01-12,1\n2027-01-12,2\n"] = "2027-01-12 has two prices",
    ["Date,Close (USD),Close (EUR)\n2027-01-12,1,2\n"] = "keep one of these columns",
    ["Date,Close\n2027-01-12,1,234.50\n"] = "technical-analysis: line 2 has 3 fields",
    ["Datum,Close\n2027-01-12,1\n"] = "no column is called Date",
    ["Date,Open\n2027-01-12,1\n"] = "no column is called Close",
    ["Date,Close\n"] = "there are no prices",
    ["prices.xlsx"] = "the path of a .csv file",
  }) do
    expect_error(function() latest(csv) end, cause)
  end
end)

test("a subagent reads a file if it has read-file too", function()
  errand.call("write-file", { "Prices.CSV", "Close\n1.5\n" })
  local program = '(emit (hash-table-ref (technical-analysis "Prices.CSV") "close"))'
  stub_model(program, program, '(emit "cannot")')
  expect(errand.delegate{ goal = "Last close?", tools = { "technical-analysis", "read-file" } }, "1.5")
  expect(errand.delegate{ goal = "Last close?", tools = { "technical-analysis" } }, "cannot")
end)
