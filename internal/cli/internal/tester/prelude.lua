local go = ...

errand.call, errand.delegate = go.call, go.delegate
expect, expect_text = go.expect, go.expect_text
stub_http, stub_model, stub_env = go.stub_http, go.stub_model, go.stub_env
http_requests, model_prompts = go.http_requests, go.model_prompts

function test(name, body)
  if type(name) ~= "string" or type(body) ~= "function" then error("give test a name and a function", 2) end
  if go.begin_test(name) then body() end
end

function expect_error(body, part)
  if type(body) ~= "function" then error("give expect_error a function, such as function() errand.call(...) end", 2) end
  local ok, message = pcall(body)
  if ok then error("there was no error", 2) end
  if not tostring(message):find(part or "", 1, true) then
    error(("got the error %q, want it to hold %q"):format(tostring(message), part), 2)
  end
end
