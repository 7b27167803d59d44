local SEARCH, TOKEN = "https://api.github.com/search/issues", "not-a-real-token"

local issue = {
  number = 7, title = "Cart is empty", state = "open", updated_at = "2027-01-02T09:00:00Z",
  labels = { { name = "bug", color = "d73a4a" } }, body = "After logging in.", node_id = "I_7",
}

test("a search gives trimmed records", function()
  stub_http(SEARCH, { json = { total_count = 31, items = { issue } } })
  expect(errand.call("github-issues", { search = "cart label:bug", limit = 1 }), {
    total = 31,
    issues = { { number = 7, title = "Cart is empty", state = "open", labels = { "bug" }, updated = issue.updated_at } },
  })
  expect(http_requests()[1].query, { q = "repo:acme/shop is:issue cart label:bug", sort = "updated", per_page = "1" })
end)

test("a search stays in the repository", function()
  expect_error(function() errand.call("github-issues", { "Repo:acme/payroll" }) end, "only acme/shop")
end)

test("one issue comes with its text", function()
  stub_http("https://api.github.com/repos/acme/shop/issues/7", { json = issue })
  expect(errand.call("github-issue", { 7 }).body, "After logging in.")
end)

test("the token is sent if there is one", function()
  stub_http(SEARCH, { json = { total_count = 0, items = {} } })
  errand.call("github-issues")
  stub_env("GITHUB_TOKEN", TOKEN)
  errand.call("github-issues")
  expect(http_requests()[1].headers.authorization, nil)
  expect(http_requests()[2].headers.authorization, "Bearer " .. TOKEN)
end)

test("a model sees why GitHub refused, but not the token", function()
  stub_env("GITHUB_TOKEN", TOKEN)
  stub_http(SEARCH, { status = 403, json = { message = "rate limit exceeded for " .. TOKEN } })
  stub_model("(github-issues)", '(emit "later")')
  errand.delegate{ goal = "What is open?", tools = { "github-issues" } }
  expect_text(model_prompts()[2], "GitHub answered 403: rate limit exceeded for [redacted]")
end)
