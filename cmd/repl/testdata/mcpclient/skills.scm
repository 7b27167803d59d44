(display "printed while loading\n")

(define-skill (noisy?)
  "Prints in every way, and says whether standard input is empty."
  (display "printed by a skill\n")
  (call-with-output-file "/dev/stdout" (lambda (port) (display "written to /dev/stdout\n" port)))
  (and (eof-object? (read-line))
       (eof-object? (call-with-input-file "/dev/stdin" read-line))))

(define-skill (leave) "Calls exit." (exit 0))

(define-skill (abandon) "Calls emergency-exit." (emergency-exit 0))
