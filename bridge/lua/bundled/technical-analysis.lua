-- Moving averages, RSI, MACD and Bollinger bands, from daily closing prices.
-- docs/technical-analysis.md has the definitions and the settings.

local YAHOO = "https://query1.finance.yahoo.com/v8/finance/chart/{ticker}?range=2y&interval=1d"

local function fail(message, ...) error(message:format(...), 0) end

-- Indicators. Each gives nothing when there are too few prices.

local function mean(values, first, last)
  local sum = 0
  for i = first, last do sum = sum + values[i] end
  return sum / (last - first + 1)
end

local function sma(closes, n)
  if #closes >= n then return mean(closes, #closes - n + 1, #closes) end
end

-- Starts from the mean of the first n values, then moves by weight towards each later one.
local function smoothed(values, n, weight)
  if #values < n then return {} end
  local series = { mean(values, 1, n) }
  for i = n + 1, #values do
    local previous = series[#series]
    series[#series + 1] = previous + weight * (values[i] - previous)
  end
  return series
end

local function ema(values, n) return smoothed(values, n, 2 / (n + 1)) end

local function last(series) return series[#series] end

local function rsi(closes, n)
  local gains, losses = {}, {}
  for i = 2, #closes do
    local change = closes[i] - closes[i - 1]
    gains[i - 1], losses[i - 1] = math.max(change, 0), math.max(-change, 0)
  end
  local gain, loss = last(smoothed(gains, n, 1 / n)), last(smoothed(losses, n, 1 / n))
  if not gain then return nil end
  if gain + loss == 0 then return 50 end
  return 100 * gain / (gain + loss)
end

local function macd(closes)
  local fast, slow, line = ema(closes, 12), ema(closes, 26), {}
  for i = 1, #slow do line[i] = fast[i + #fast - #slow] - slow[i] end
  local signal = last(ema(line, 9))
  return last(line), signal, signal and last(line) - signal
end

local function bollinger(closes, n)
  local middle = sma(closes, n)
  if not middle then return nil end
  local squares = 0
  for i = #closes - n + 1, #closes do squares = squares + (closes[i] - middle) ^ 2 end
  local width = 2 * math.sqrt(squares / n)
  return middle - width, middle + width
end

-- Prices. Each reader gives a list of {date, close}, oldest first.

local function column(row, ...)
  for _, wanted in ipairs({ ... }) do
    for name in pairs(row) do
      if name:lower():gsub("[^%a]", "") == wanted then return name end
    end
  end
end

-- Says which of "." and "," is the decimal mark, going by the prices that can be read only one way.
local function decimal_mark(texts)
  local doubt
  for _, text in ipairs(texts) do
    local mark, digits = text:match("([.,])(%d*)$")
    if mark and (#digits ~= 3 or text:find(mark == "." and "," or ".", 1, true) or not text:find("^[1-9]%d?%d?[.,]")) then
      return mark
    end
    doubt = doubt or mark == "," and text
  end
  if doubt then fail("%s could have a decimal comma or a thousands comma; write the prices with a decimal point", doubt) end
  return "."
end

local function bare(text)
  for _, sign in ipairs({ "%s", "\194\160", "\226\128\175", "%$", "€", "£", "¥" }) do text = text:gsub(sign, "") end
  return text
end

local function price(text, mark)
  local whole, fraction = text:match("^([^" .. mark .. "]*)(.*)$")
  whole = whole:gsub("[.,'](%d%d%d)", "%1")
  local plain = whole .. fraction:gsub(",", ".")
  return not plain:find("[^%d.eE+-]") and tonumber(plain) or nil
end

-- Makes dates sort as text. Day and month are told apart by a number above 12.
local function sortable(dates)
  local keys, day_first, month_first = {}, false, false
  for _, date in ipairs(dates) do
    local a, mark, b = date:match("^(%d%d?)([./-])(%d%d?)[./-]%d%d%d%d")
    day_first = day_first or a and (tonumber(a) > 12 or mark == ".")
    month_first = month_first or a and tonumber(b) > 12
  end
  for i, date in ipairs(dates) do
    local year, month, day, time = date:match("^(%d%d%d%d)[./-]?(%d%d?)[./-]?(%d%d?)(.*)$")
    if not year and not day_first ~= not month_first then
      month, day, year, time = date:match("^(%d%d?)[./-](%d%d?)[./-](%d%d%d%d)(.*)$")
      if day_first then month, day = day, month end
    end
    if not year or tonumber(month) > 12 or tonumber(day) > 31 then
      fail("the date %q cannot be read for certain; write dates as 2027-01-31", date)
    end
    keys[i] = ("%s-%02d-%02d%s"):format(year, month, day, time)
  end
  return keys
end

local function from_csv(text)
  local rows = errand.csv.decode(text, { header = true })
  if #rows == 0 then fail("there are no prices; give a CSV with a header and a Close column") end
  local close = column(rows[1], "close", "closelast", "closeprice", "closingprice", "adjclose", "price", "last")
  local date = column(rows[1], "date", "datetime", "timestamp", "time", "day")
  if not close then fail("no column is called Close, Adj Close or Price; give the prices such a header") end
  local texts, dates = {}, {}
  for _, row in ipairs(rows) do
    local cell = bare(row[close])
    if cell ~= "" and cell ~= "null" then -- a day without trading
      texts[#texts + 1], dates[#texts + 1] = cell, date and row[date]:match("^%s*(.-)%s*$")
    end
  end
  local mark, keys, prices = decimal_mark(texts), date and sortable(dates) or {}, {}
  for i, cell in ipairs(texts) do
    prices[i] = { date = keys[i], close = price(cell, mark) or fail("%q in column %s is not a price", cell, close) }
  end
  if date then table.sort(prices, function(a, b) return a.date < b.date end) end
  for i = 2, date and #prices or 0 do
    if prices[i].date == prices[i - 1].date then fail("%s has two prices; give one series at a time", prices[i].date) end
  end
  return prices
end

local function from_chart(chart)
  local result = chart.result ~= errand.null and chart.result[1]
  if not result or not result.timestamp then return {} end
  local closes, offset, prices = result.indicators.quote[1].close, result.meta.gmtoffset or 0, {}
  for i, time in ipairs(result.timestamp) do
    if closes[i] ~= errand.null then
      prices[#prices + 1] = { date = errand.date(time + offset):sub(1, 10), close = closes[i] }
    end
  end
  return prices
end

local function from_ticker(ticker)
  local function escaped(text) return (text:gsub("[^%w.-]", function(c) return ("%%%02X"):format(c:byte()) end)) end
  local url = (errand.config.url or YAHOO):gsub("{([%w_]+)}", function(name)
    return escaped(name == "ticker" and ticker or errand.env(name) or fail("the variable %s is not set", name))
  end)
  local answer = errand.http.get(url)
  if answer.status == 404 then fail("the source of quotes does not know the ticker %s", ticker) end
  if not answer.ok then fail("the source of quotes answered with status %d; try later, or give a CSV file", answer.status) end
  if type(answer.json) == "table" and answer.json.chart then return from_chart(answer.json.chart) end
  if answer.body:find("^%s*[<{[]") then fail("the source of quotes sent a page or a notice, not prices; give a CSV file") end
  return from_csv(answer.body)
end

local function prices_of(source)
  local extension = source:lower():match("%.(%a+)$")
  if source:find("\n") then return from_csv(source) end
  if extension == "csv" or extension == "tsv" or extension == "txt" then
    return from_csv(errand.call("read-file", { path = source }))
  end
  if not source:find("^[%w^][%w.=^-]*$") or #source > 20 then fail("give a ticker such as AAPL, or the path of a .csv file") end
  return from_ticker(source:upper())
end

local function rounded(value) return value and tonumber(("%.8g"):format(value)) or errand.null end

errand.tool{
  name = "technical-analysis",
  description = "Return the latest moving averages, RSI, MACD and Bollinger bands for a ticker or a .csv file of prices.",
  params = { { name = "source", type = "string" } },
  effect = "read",
  run = function(args)
    local prices, closes = prices_of(args.source), {}
    if #prices == 0 then fail("there are no prices for that") end
    for i, day in ipairs(prices) do closes[i] = day.close end
    local line, signal, histogram = macd(closes)
    local lower, upper = bollinger(closes, 20)
    return {
      date = last(prices).date or errand.null, close = last(closes), prices = #closes,
      sma_10 = rounded(sma(closes, 10)), sma_20 = rounded(sma(closes, 20)),
      sma_50 = rounded(sma(closes, 50)), sma_200 = rounded(sma(closes, 200)),
      ema_10 = rounded(last(ema(closes, 10))), ema_12 = rounded(last(ema(closes, 12))), ema_26 = rounded(last(ema(closes, 26))),
      rsi_14 = rounded(rsi(closes, 14)),
      macd = rounded(line), macd_signal = rounded(signal), macd_histogram = rounded(histogram),
      bollinger_lower = rounded(lower), bollinger_upper = rounded(upper),
    }
  end,
}
