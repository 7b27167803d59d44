local function delegate(program)
  stub_model(program, '(emit "done")')
  errand.delegate{ goal = "Take notes.", tools = { "read-file", "write-file" } }
end

test("a write is logged with its delegation, and a read is not", function()
  delegate('(write-file "notes.md" "hi") (read-file "notes.md")')
  local log = errand.call("audit-log")
  expect(#log, 2)
  expect({ log[1].tool, log[1].target }, { "write-file", "notes.md" })
  expect({ log[2].goal, log[2].status, log[2].run }, { "Take notes.", "ok", log[1].run })
end)

test("a refused write is logged with its error", function()
  delegate('(write-file ".git/config" "")')
  expect_text(errand.call("audit-log")[1].error, ".git/config")
end)

test("a script's own writes are not logged", function()
  errand.call("write-file", { "a.txt", "a" })
  expect(errand.call("audit-log"), {})
end)

test("limit keeps the latest", function()
  delegate('(for-each (lambda (name) (write-file name "")) (list "a" "b" "c"))')
  local log = errand.call("audit-log", { limit = 2 })
  expect({ #log, log[1].target }, { 2, "c" })
end)
