-- Keeps a lasting log of delegations, and of the calls by subagents that may have changed something.

local function record(entry)
  -- update hands each of several parallel callers a number of its own.
  local number = errand.store.update("count", function(count) return (count or 0) + 1 end)
  entry.time = errand.date()
  errand.store.set("entry:" .. number, entry)
end

errand.on("post_tool", function(call)
  if call.run and call.effect == "write" then
    record{ run = call.run, tool = call.tool, target = call.args.path or call.args.command, error = call.error }
  end
end)

errand.on("post_delegate", function(ending)
  record{ run = ending.run, goal = ending.goal, status = ending.status, tokens = ending.input_tokens + ending.output_tokens }
end)

errand.tool{
  name = "audit-log",
  description = "Return the latest delegations and writes by subagents, oldest first.",
  params = { { name = "limit", type = "integer", default = 20 } },
  effect = "read",
  run = function(args)
    local count, entries = errand.store.get("count") or 0, {}
    for number = math.max(1, count - args.limit + 1), count do
      entries[#entries + 1] = errand.store.get("entry:" .. number)
    end
    return entries
  end,
}
