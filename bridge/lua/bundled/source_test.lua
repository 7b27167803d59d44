local SOURCE, KEY = "https://quotes.test/", "key/with+signs-0123"

local function analyse() return errand.call("technical-analysis", { "M&M.NS" }) end

test("the ticker and the key fill the URL", function()
  stub_env("QUOTES_KEY", KEY)
  stub_http(SOURCE, { body = "timestamp,open,close\r\n2027-01-05,1,12.5\r\n2027-01-04,1,11\r\n" })
  expect(analyse().close, 12.5)
  expect(http_requests()[1].query, { symbol = "M&M.NS", key = KEY })
end)

test("a missing key is named", function() expect_error(analyse, "QUOTES_KEY is not set") end)

test("a notice is quoted, with no part of the key", function()
  stub_env("QUOTES_KEY", KEY)
  for cause, answer in pairs({
    ["Exceeded the daily hits limit"] = { body = "Exceeded the daily hits limit" },
    ["[redacted] is over its quota"] = { json = { Information = KEY .. " is over its quota" } },
    ["401: bad key=[redacted]"] = { status = 401, body = "bad key=key%2Fwith%2Bsigns-0123" },
    ["..[redacted]"] = { body = ("."):rep(190) .. KEY },
  }) do
    stub_http(SOURCE, answer)
    expect_error(analyse, cause)
  end
end)
