local go = ...

errand.call, errand.delegate = go.call, go.delegate
expect, expect_text = go.expect, go.expect_text
stub_http, stub_model, stub_env = go.stub_http, go.stub_model, go.stub_env
http_requests, model_prompts = go.http_requests, go.model_prompts

function test(name, body)
  if go.begin_test(name) then body() end
end

function expect_error(body, part)
  local ok, message = pcall(body)
  if ok then error("there was no error", 2) end
  if not tostring(message):find(part or "", 1, true) then
    error(("got the error %q, want it to hold %q"):format(tostring(message), part), 2)
  end
end
