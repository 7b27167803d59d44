-- Denies shell commands that hold an apostrophe. The reason tells the model what to write instead.

errand.on("pre_tool", function(call)
  if call.tool == "shell" and call.args.command:find("'", 1, true) then
    return { deny = "apostrophes are not allowed in a command; use double quotes" }
  end
end)
