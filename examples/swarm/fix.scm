;; A survey, two fixes in parallel, and the tests as the gate. With the argument --dry-run it only shows the diff.
(define dry-run? (and (member "--dry-run" (command-line)) #t))

(define (fix name goal file)
  (lane name goal #:tools "read-file,edit-file" #:persona "worker"
        #:after "survey" #:write-set file #:gate (string-append "sh test.sh " name)))

(define receipt
  (swarm (lane "survey" "What does TODO.md say is wrong?" #:tools "read-file" #:mode 'read-only)
         (fix "greet" "In greet.sh, change Helo to Hello." "greet.sh")
         (fix "port" "In server.conf, change the port to 8080." "server.conf")
         #:gate "sh test.sh" #:dry-run dry-run?))

(display receipt)
(newline)
(display (receipt-diff receipt))
(exit (null? (receipt-findings receipt)))
