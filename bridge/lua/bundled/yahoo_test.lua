local CHART = "https://query1.finance.yahoo.com/v8/finance/chart/"

local function analyse(ticker) return errand.call("technical-analysis", { ticker }) end

test("a chart gives one price for each of the exchange's days", function()
  local opening, day = 1799017200, 86400 -- 2027-01-04 10:00 in Sydney, where UTC is still on the day before
  stub_http(CHART .. "%5EAXJO?", { json = { chart = { error = errand.null, result = { {
    meta = { gmtoffset = 39600 },
    timestamp = { opening, opening + day, opening + 2 * day, opening + 2 * day + 7200 },
    indicators = { quote = { { close = { 10, errand.null, 11, 220.69000244140625 } } } },
  } } } } })
  local result = analyse("^axjo")
  expect({ result.date, result.close, result.prices }, { "2027-01-06", 220.69, 2 })
end)

test("an answer without prices is an error", function()
  local missing = { chart = { result = errand.null, error = { code = "Not Found", description = "No data found" } } }
  for cause, answer in pairs({
    ["does not know the ticker NOPE"] = { status = 404, json = missing },
    ["No data found"] = { json = missing },
    ["there are no prices"] = { json = { chart = { result = { { meta = { gmtoffset = 0 } } } } } },
    ["status 429: Too Many Requests"] = { status = 429, body = "Too Many Requests\r\n" },
    ["block page"] = { body = "\n<!DOCTYPE html>\n<p>\nClose\n</p>" },
  }) do
    stub_http(CHART, answer)
    expect_error(function() analyse("nope") end, cause)
  end
end)
