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

-- Prices as people write them.

local NO_PRICE = { [""] = true, ["-"] = true, ["."] = true, null = true, nan = true, na = true, ["n/a"] = true, ["#n/a"] = true }

local function bare(text)
  for _, sign in ipairs({ "%s", "\194\160", "\226\128\175", "%$", "€", "£", "¥", "₹" }) do text = text:gsub(sign, "") end
  return text
end

-- Says which of "." and "," is the decimal mark, going by the prices that can be read only one way.
-- If there are none, a point is taken for it, unless semicolons hint at a country that groups with points.
local function decimal_mark(texts, semicolons)
  local doubt
  for _, text in ipairs(texts) do
    local mark = text:match("([.,])%d*$")
    if mark and not text:find("^-?[1-9]%d?%d?%" .. mark .. "%d%d%d$") then
      if not text:find("%" .. mark .. ".*%" .. mark) then return mark end
      return mark == "." and "," or "."
    end
    doubt = doubt or (mark == "," or mark and semicolons) and text
  end
  if doubt then fail("%s could have decimals or thousands; write the prices with two or four decimals", doubt) end
  return "."
end

local function price(text, mark)
  local whole, fraction = text:match("^([^" .. mark .. "]*)(.*)$")
  if whole:find("^-?[1-9]%d?%d?[.,']") then whole = whole:gsub("[.,']%d%d%d%f[%D]", function(group) return group:sub(2) end) end
  local number = not whole:find("[^%d+-]") and tonumber(whole .. fraction:gsub(",", "."))
  return number and math.abs(number) < 1e100 and number
end

-- Dates as people write them.

local MONTHS = { jan = 1, feb = 2, mar = 3, apr = 4, may = 5, jun = 6, jul = 7, aug = 8, sep = 9, oct = 10, nov = 11, dec = 12 }

-- Day and month are told apart by a number above 12, or by the points of 31.01.2027.
local function day_or_month_first(dates)
  for _, date in ipairs(dates) do
    local a, b = date:match("^(%d%d?)[./-](%d%d?)[./-]")
    if a and tonumber(a) > 12 then return "day" end
    if a and tonumber(b) > 12 then return "month" end
  end
  return dates[1]:find("^%d%d?%.") and "day"
end

-- Returns the year, month, day and what follows them.
local function date_parts(text, first)
  local year, month, day, rest = text:match("^(%d%d%d%d)[./-](%d%d?)[./-](%d%d?)(.*)$")
  if not year then year, month, day, rest = text:match("^(%d%d%d%d)(%d%d)(%d%d)(.*)$") end
  if year then return year, month, day, rest end
  day, month, year, rest = text:match("^(%d%d?)[./-](%d%d?)[./-](%d%d%d%d)(.*)$")
  if year and first == "day" then return year, month, day, rest end
  if year and first == "month" then return year, day, month, rest end
  day, month, year, rest = text:match("^(%d%d?)[ -](%a+)[ ,-]+(%d+)(.*)$")
  if not year then month, day, year, rest = text:match("^(%a+)%.? (%d%d?),? (%d+)(.*)$") end
  if not year then return nil end
  if #year == 2 then year = (year < "69" and "20" or "19") .. year end -- as strptime does
  return year, MONTHS[month:sub(1, 3)], day, rest
end

-- Writes a date so that it sorts as text.
local function sortable(date, first)
  local year, month, day, rest = date_parts(date:lower(), first)
  rest = rest or ""
  local hour, minute, second = rest:match("^[t, ]+(%d%d?):(%d%d):?(%d?%d?)")
  if not month or #year ~= 4 or tonumber(month) > 12 or tonumber(day) > 31 or rest ~= "" and not hour then
    fail("the date %q cannot be read for certain; write dates as 2027-01-31", date)
  end
  local key = ("%s-%02d-%02d"):format(year, month, day)
  if not hour then return key end
  if rest:find("[ap]m") then hour = hour % 12 + (rest:find("pm") and 12 or 0) end
  return ("%s %02d:%s:%02d"):format(key, hour, minute, tonumber(second) or 0)
end

-- Sources. Each gives a list of {date, close}, oldest first.

local CLOSE = { "close", "closelast", "closeprice", "closingprice", "adjclose", "adjustedclose", "price", "last" }
local DATE = { "date", "tradedate", "datetime", "timestamp", "time", "day" }
local SUMMARY = { total = true, totals = true, grandtotal = true, sum = true, average = true }

-- "Close* (USD)" becomes "close".
local function letters(text) return (text:lower():gsub("%b()", ""):gsub("%A", "")) end

local function column(names, choices)
  for _, wanted in ipairs(choices) do
    local found
    for _, name in ipairs(names) do
      if letters(name) == wanted then
        if found then fail("both %s and %s could be meant; keep one of these columns", found, name) end
        found = name:match("^%s*(.-)%s*$")
      end
    end
    if found then return found end
  end
end

-- Looks for the header below any title. Returns its names, its text and the number of lines above it.
local function header(text)
  local skip = 0
  for line in text:gsub("\r\n?", "\n"):gmatch("([^\n]*)\n") do
    local ok, rows = pcall(errand.csv.decode, line)
    if ok and rows[1] and column(rows[1], CLOSE) then return rows[1], line, skip end
    if not line:find("^%W*sep=") then skip = skip + 1 end -- the decoder takes Excel's sep= line off first
    if skip > 20 then break end
  end
end

local function from_csv(text)
  local names, line, skip = header(text)
  if not names then fail("no column is called Close, Adj Close or Price; give the prices such a header") end
  local close, date = column(names, CLOSE), column(names, DATE)
  if not date and #names > 1 then fail("no column is called Date, so the order of the prices is not known; name it so") end
  -- In a lone column, a comma is part of the price.
  local ok, rows = pcall(errand.csv.decode, text, { header = true, skip = skip, separator = not date and ";" or nil })
  if not ok then fail("%s", tostring(rows):gsub("^.-decode: ", ""):gsub("; if a title.*", "")) end
  local texts, dates = {}, {}
  for _, row in ipairs(rows) do
    local cell, day = bare(row[close]), date and row[date]:match("^%s*(.-)%s*$")
    if not NO_PRICE[cell:lower()] and not SUMMARY[letters(day or "")] then texts[#texts + 1], dates[#texts + 1] = cell, day end
  end
  local mark, first, prices = decimal_mark(texts, line:find(";")), dates[1] and day_or_month_first(dates), {}
  for i, cell in ipairs(texts) do
    prices[i] = {
      date = date and sortable(dates[i], first),
      close = price(cell, mark) or fail("%q in column %s is not a price", cell, close),
    }
  end
  if not date then return prices end
  table.sort(prices, function(a, b) return a.date < b.date end)
  for i = 2, #prices do
    if prices[i].date == prices[i - 1].date then fail("%s has two prices; give one series at a time", prices[i].date) end
  end
  return prices
end

local function from_chart(result)
  local prices, offset = {}, result.meta.gmtoffset or 0
  for i, time in ipairs(result.timestamp or {}) do
    local date, close = errand.date(time + offset):sub(1, 10), result.indicators.quote[1].close[i]
    if type(close) == "number" then
      -- The live price may follow the bar of its own day.
      if #prices > 0 and last(prices).date == date then table.remove(prices) end
      prices[#prices + 1] = { date = date, close = close }
    end
  end
  return prices
end

local function escaped(text) return (text:gsub("[^%w._~-]", function(c) return ("%%%02X"):format(c:byte()) end)) end

-- Quotes a notice without the keys that it may repeat. They go before the cut, since half a key is not redacted.
local function notice(body, keys)
  if body:find("^%s*<") then return "a web page, which may be a block page" end
  for _, key in ipairs(keys) do
    for _, form in ipairs({ key, escaped(key) }) do body = body:gsub(form:gsub("%p", "%%%0"), "[redacted]") end
  end
  return body:gsub("%s+", " "):sub(1, 200):match("^ ?(.-)[ \128-\255]*$")
end

local function from_ticker(ticker)
  local template, keys = errand.config.url or YAHOO, {}
  if not template:find("{ticker}", 1, true) then fail("url under [plugins.technical-analysis] must hold {ticker}") end
  local answer = errand.http.get((template:gsub("{([%w_]+)}", function(name)
    if name == "ticker" then return escaped(ticker) end
    keys[#keys + 1] = errand.env(name) or fail("the variable %s is not set", name)
    return escaped(last(keys))
  end)))
  if answer.status == 404 then fail("the source of quotes does not know the ticker %s", ticker) end
  if answer.ok then
    local chart = type(answer.json) == "table" and answer.json.chart
    if chart and type(chart.result) == "table" and chart.result[1] then return from_chart(chart.result[1]) end
    if not answer.body:find("^%s*[<{[]") and header(answer.body) then return from_csv(answer.body) end
  end
  fail("the source of quotes sent no prices for %s, but status %d: %s", ticker, answer.status, notice(answer.body, keys))
end

local function prices_of(source)
  if source:find("\n") then return from_csv(source) end
  local extension = source:lower():match("%.(%a+)$")
  if extension == "csv" or extension == "tsv" or extension == "txt" then
    return from_csv(errand.call("read-file", { path = source }))
  end
  local other_file = extension == "xls" or extension == "xlsx" or extension == "ods" or extension == "json"
  if other_file or not source:find("^[%w^][%w.=&^-]*$") or #source > 20 then
    fail("give a ticker such as AAPL, or the path of a .csv file")
  end
  return from_ticker(source:upper())
end

local function rounded(value) return value and tonumber(("%.8g"):format(value)) or errand.null end

errand.tool{
  name = "technical-analysis",
  description = "Return the latest moving averages, RSI, MACD and Bollinger bands for a ticker or a .csv file of prices.",
  params = { { name = "source", type = "string" } },
  effect = "read",
  run = function(args)
    local ok, prices = pcall(prices_of, args.source)
    if not ok then return nil, tostring(prices) end -- the cause is in the input, so a line of this file would not help
    if #prices == 0 then return nil, "there are no prices in that source" end
    local closes = {}
    for i, day in ipairs(prices) do closes[i] = day.close end
    local line, signal, histogram = macd(closes)
    local lower, upper = bollinger(closes, 20)
    return {
      date = last(prices).date or errand.null, close = rounded(last(closes)), prices = #closes,
      sma_10 = rounded(sma(closes, 10)), sma_20 = rounded(sma(closes, 20)),
      sma_50 = rounded(sma(closes, 50)), sma_200 = rounded(sma(closes, 200)),
      ema_10 = rounded(last(ema(closes, 10))), ema_12 = rounded(last(ema(closes, 12))), ema_26 = rounded(last(ema(closes, 26))),
      rsi_14 = rounded(rsi(closes, 14)),
      macd = rounded(line), macd_signal = rounded(signal), macd_histogram = rounded(histogram),
      bollinger_lower = rounded(lower), bollinger_upper = rounded(upper),
    }
  end,
}
