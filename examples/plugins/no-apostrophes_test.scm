(test "a command with an apostrophe is denied"
  (expect-error (shell "echo 'hi'") "use double quotes"))

(test "a subagent is told why"
  (stub-model "(shell \"echo 'hi'\")" "(emit \"gave up\")")
  (delegate "Say hi." "shell")
  (expect-text (cadr (model-prompts)) "use double quotes"))

(test "other tools may have apostrophes"
  (write-file "a.txt" "it's")
  (expect (read-file "a.txt") "it's"))
