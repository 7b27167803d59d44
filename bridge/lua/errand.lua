---@meta
-- Annotations for the Lua language server. docs/plugins.md says how to use them.

---@alias errand.Type "string"|"integer"|"number"|"boolean"|"list"|"record"|"any"

---@class errand.Param
---@field name string
---@field type? errand.Type The default is "any".
---@field optional? boolean
---@field required? boolean false means the same as optional = true.
---@field default? any Makes it optional.
---@field description? string Is added to the tool's.

---@class errand.Tool
---@field name string Letters, digits, - and _.
---@field description string One sentence, written for a model.
---@field params? (errand.Param|string)[] Required ones first.
---@field effect? "read"|"write" The default is "write".
---@field timeout? number Seconds. The default is 30.
---@field run fun(args: table<string, any>): any, string? Returns the result, or nil and a message.

---@class errand.Call
---@field tool string
---@field effect "read"|"write"
---@field args table<string, any>
---@field run? string The subagent's run; nil for a script's own call.
---@field result? any In post_tool, if the tool gave one.
---@field error? string In post_tool, if the tool failed.

---@class errand.Task
---@field goal string
---@field tools? string[]
---@field persona? string
---@field turns? integer

---@class errand.Delegation: errand.Task
---@field run string

---@class errand.Ending: errand.Delegation
---@field status "ok"|"incomplete"|"error"|"timeout"|"cancelled"
---@field digest string
---@field input_tokens integer
---@field output_tokens integer
---@field seconds number

---@class errand.Request
---@field url? string For errand.http.request.
---@field method? string Likewise. The default is GET, or POST with a body.
---@field query? table<string, any> Added to the URL, escaped. A list repeats its key.
---@field headers? table<string, any>
---@field body? string
---@field json? any Sent as the body.
---@field timeout? number Seconds.

---@class errand.Response
---@field status integer
---@field ok boolean The status is 2xx.
---@field headers table<string, string> By lower-case name.
---@field body string
---@field json? any The body decoded, if it is JSON and says so.

errand = {
  ---JSON's null, which nil cannot be inside a table.
  ---@type userdata
  null = nil,
  ---The plugin's own keys under [plugins.NAME].
  ---@type table<string, any>
  config = {},
  json = {},
  csv = {},
  http = {},
  store = {},
}

---Adds a tool.
---@param tool errand.Tool
function errand.tool(tool) end

---Adds a hook.
---@param moment "pre_tool"
---@param hook fun(call: errand.Call): {deny?: string, args?: table}?
---@overload fun(moment: "post_tool", hook: fun(call: errand.Call): {result?: any, error?: string}?)
---@overload fun(moment: "pre_delegate", hook: fun(task: errand.Delegation): {deny?: string, goal?: string, tools?: string[], persona?: string, turns?: integer}?)
---@overload fun(moment: "post_delegate", hook: fun(ending: errand.Ending): {digest?: string}?)
function errand.on(moment, hook) end

---Calls a tool through the funnel, and raises if it fails.
---@param tool string
---@param args? table In order, by name, or both.
---@return any
function errand.call(tool, args) end

---Writes a line to standard error. Tables are shown as JSON.
---@param ... any
function errand.log(...) end

---Reads a variable that config lists in env or secrets.
---@param name string
---@return string? value nil if it is unset or empty.
function errand.env(name) end

---Marks a table as a list.
---@param items? table
---@return table
function errand.list(items) end

---Marks a table as a record, even if it is empty or has numbers as keys.
---@param fields? table
---@return table
function errand.record(fields) end

---@return number seconds Since 1970.
function errand.time() end

---@param seconds? number Since 1970. The default is now.
---@return string date Such as 2027-01-31T15:04:05Z.
function errand.date(seconds) end

---@param value any
---@param options? {pretty?: boolean}
---@return string
function errand.json.encode(value, options) end

---@param text string
---@return any
function errand.json.decode(text) end

---@param text string
---@param options? {header?: boolean, separator?: string, skip?: integer}
---@return table[] rows Lists of strings, or with a header records.
function errand.csv.decode(text, options) end

---@param request errand.Request
---@return errand.Response
function errand.http.request(request) end

---@param url string
---@param options? errand.Request
---@return errand.Response
function errand.http.get(url, options) end

---@param url string
---@param options? errand.Request
---@return errand.Response
function errand.http.post(url, options) end

---@param key string
---@return any
function errand.store.get(key) end

---@param key string
---@param value any nil deletes it.
function errand.store.set(key, value) end

---@param key string
function errand.store.delete(key) end

---Replaces a value with what change makes of it, losing no other call's update. change may run more than once.
---@param key string
---@param change fun(old: any): any Returns the new value, or nil to delete it.
---@return any new
function errand.store.update(key, change) end

---@param prefix? string
---@return string[] keys In order.
function errand.store.keys(prefix) end

-- Only in *_test.lua files.

---@param task errand.Task
---@return string digest
function errand.delegate(task) end

---@param name string
---@param body fun()
function test(name, body) end

---Compares data in depth.
---@param got any
---@param want any
function expect(got, want) end

---@param text string
---@param part string
function expect_text(text, part) end

---@param body fun()
---@param part? string That the error's message holds.
function expect_error(body, part) end

---@param prefix string The start of the URLs to answer.
---@param answer {status?: integer, headers?: table<string, string>, body?: string, json?: any}
function stub_http(prefix, answer) end

---@param ... string The model's next replies.
function stub_model(...) end

---@param name string
---@param value string
function stub_env(name, value) end

---@return {method: string, url: string, query: table<string, string>, headers: table<string, string>, body: string}[]
function http_requests() end

---@return string[]
function model_prompts() end
