-- Searches the issues of a GitHub repository, and keeps only the fields that a model needs.
--
--   [plugins.github]
--   repo = "owner/name"
--   secrets = ["GITHUB_TOKEN"]
--   api = "https://github.example.com/api/v3"  # only for GitHub Enterprise Server

local api = errand.config.api or "https://api.github.com"

local function get(path, query)
  local token = errand.env("GITHUB_TOKEN")
  local answer = errand.http.get(api .. path, {
    query = query,
    headers = { Accept = "application/vnd.github+json", Authorization = token and "Bearer " .. token },
  })
  if answer.ok and answer.json then return answer.json end
  error(("GitHub answered %d: %s"):format(answer.status, answer.json and answer.json.message or "not JSON"), 0)
end

local function trimmed(issue)
  local labels = {}
  for i, label in ipairs(issue.labels) do labels[i] = label.name end
  return { number = issue.number, title = issue.title, state = issue.state, labels = labels, updated = issue.updated_at }
end

local function repo() return errand.config.repo or error("set repo under [plugins.github]", 0) end

errand.tool{
  name = "github-issues",
  description = "Search the project's issues; returns the total, and the latest with number, title, state and labels.",
  params = {
    { name = "search", type = "string", default = "is:open", description = "words and filters, such as: crash label:bug" },
    { name = "limit", type = "integer", default = 20, description = "up to 100" },
  },
  effect = "read",
  run = function(args)
    -- The token may open other repositories, and these filters would add them to the search.
    for filter in args.search:lower():gmatch("(%a+):") do
      if filter == "repo" or filter == "org" or filter == "user" or filter == "owner" then
        return nil, ("leave out %s:, since only %s is searched"):format(filter, repo())
      end
    end
    local q = ("repo:%s is:issue %s"):format(repo(), args.search)
    local found, issues = get("/search/issues", { q = q, sort = "updated", per_page = args.limit }), {}
    for i, issue in ipairs(found.items) do issues[i] = trimmed(issue) end
    return { total = found.total_count, issues = issues }
  end,
}

errand.tool{
  name = "github-issue",
  description = "Return one of the project's issues with its text.",
  params = { { name = "number", type = "integer" } },
  effect = "read",
  run = function(args)
    local issue = get(("/repos/%s/issues/%d"):format(repo(), args.number))
    local result = trimmed(issue)
    result.body = issue.body
    return result
  end,
}
