-- Published worked examples. docs/technical-analysis.md names their sources.

-- Wants a field of the result to be as published for each day from the first on.
local function check(closes, field, first, published, tolerance)
  for i, want in ipairs(published) do
    local got = errand.call("technical-analysis", { "Close\n" .. table.concat(closes, "\n", 1, first + i - 1) })[field]
    assert(math.abs(got - want) <= tolerance, ("%s on day %d is %s, want %s"):format(field, first + i - 1, got, want))
  end
end

test("moving averages", function()
  local closes = {
    22.2734, 22.1940, 22.0847, 22.1741, 22.1840, 22.1344, 22.2337, 22.4323, 22.2436, 22.2933,
    22.1542, 22.3926, 22.3816, 22.6109, 23.3558, 24.0519, 23.7530, 23.8324, 23.9516, 23.6338,
    23.8225, 23.8722, 23.6537, 23.1870, 23.0976, 23.3260, 22.6805, 23.0976, 22.4025, 22.1725,
  }
  check(closes, "sma_10", 10, { 22.22475, 22.21283 }, 1e-6)
  check(closes, "ema_10", 10, {
    22.22, 22.21, 22.24, 22.27, 22.33, 22.52, 22.80, 22.97, 23.13, 23.28, 23.34,
    23.43, 23.51, 23.54, 23.47, 23.40, 23.39, 23.26, 23.23, 23.08, 22.92,
  }, 0.005)
end)

test("RSI", function()
  check({
    44.3389, 44.0902, 44.1497, 43.6124, 44.3278, 44.8264, 45.0955, 45.4245, 45.8433, 46.0826, 45.8931,
    46.0328, 45.6140, 46.2820, 46.2820, 46.0028, 46.0328, 46.4116, 46.2222, 45.6439, 46.2122, 46.2521,
    45.7137, 46.4515, 45.7835, 45.3548, 44.0288, 44.1783, 44.2181, 44.5672, 43.4205, 42.6628, 43.1314,
  }, "rsi_14", 15, {
    70.53, 66.32, 66.55, 69.41, 66.36, 57.97, 62.93, 63.26, 56.06, 62.38,
    54.71, 50.42, 39.99, 41.46, 41.87, 45.46, 37.30, 33.08, 37.77,
  }, 0.005)
end)

test("MACD", function()
  local closes = {
    459.99, 448.85, 446.06, 450.81, 442.80, 448.97, 444.57, 441.40, 430.47, 420.05,
    431.14, 425.66, 430.58, 431.72, 437.87, 428.43, 428.35, 432.50, 443.66, 455.72,
    454.49, 452.08, 452.73, 461.91, 463.58, 461.14, 452.08, 442.66, 428.91, 429.79,
    431.99, 427.72, 423.20, 426.21, 426.98, 435.69, 434.33, 429.80, 419.85, 426.24,
  }
  check(closes, "ema_12", 12, { 440.8975 }, 1e-6)
  check(closes, "macd", 26, { 8.275270, 7.703378, 6.416075, 4.237520, 2.552583, 1.378886, 0.102981 }, 1e-6)
  check(closes, "macd_signal", 34, { 3.037526 }, 1e-6)
  check(closes, "macd_signal", 40, { -1.338100 }, 1e-6)
  check(closes, "macd_histogram", 40, { -3.530363 + 1.338100 }, 2e-6)
end)

test("Bollinger bands", function()
  local closes = {
    86.1557, 89.0867, 88.7829, 90.3228, 89.0671, 91.1453, 89.4397, 89.1750, 86.9302, 87.6752, 86.9596, 89.4299,
    89.3221, 88.7241, 87.4497, 87.2634, 89.4985, 87.9006, 89.1260, 90.7043, 92.9001, 92.9784, 91.8021, 92.6647,
  }
  check(closes, "sma_20", 20, { 88.707940, 89.045160, 89.239745, 89.390705, 89.507800 }, 2e-6)
  check(closes, "bollinger_upper", 20, { 91.291862, 91.949268, 92.612595, 92.934200, 93.311950 }, 2e-6)
  check(closes, "bollinger_lower", 20, { 86.124018, 86.141052, 85.866895, 85.847210, 85.703650 }, 2e-6)
end)

test("an indicator is null until it has enough prices", function()
  for field, needed in pairs({ sma_200 = 200, ema_26 = 26, rsi_14 = 15, macd = 26, macd_signal = 34, bollinger_upper = 20 }) do
    local function with(days) return errand.call("technical-analysis", { "Close\n" .. ("7\n"):rep(days) })[field] end
    expect({ field, with(needed - 1), type(with(needed)) }, { field, errand.null, "number" })
  end
end)

test("the RSI of a price that never moves is 50", function()
  expect(errand.call("technical-analysis", { "Close\n" .. ("7\n"):rep(15) }).rsi_14, 50)
end)
