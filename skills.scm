;;; Skills written in Scheme. Every host loads this file before any other, so a
;;; file given with --load can replace any definition here.

;; Whether a digest from delegate reports a failure instead of an answer.
;; The host lets no answer start this way.
(define (subagent-failed? digest)
  (string-prefix? "(subagent" digest))
