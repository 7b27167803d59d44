;;; Skills written in Scheme. Every host loads this file before any other, so a
;;; file given with --load can replace any definition here.

(define (subagent-failed? digest)
  "Whether a digest from delegate reports a failure instead of an answer."
  (string-prefix? "(subagent" digest)) ; the host lets no answer start this way
