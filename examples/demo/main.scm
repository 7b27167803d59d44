;;; What `make demo` runs: a subagent reads a file in its workspace and returns a digest.
;;;
;;;   errand --workspace examples/demo/workspace examples/demo/main.scm

(define goal "What does notes.md say about the deadline?")

(display (string-append "goal:   " goal "\n"))
(define digest (delegate goal "read-file"))
(display (string-append "digest: " digest "\n"))

;; delegate never raises, so a script that should fail looks at the digest.
(when (subagent-failed? digest)
  (error "the subagent did not answer"))
