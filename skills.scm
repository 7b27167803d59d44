;;; Policy and skills written in Scheme. A skill file can replace any of them.
;;; Each is a definition that starts a line, and is evaluated when first wanted.

(define (subagent-failed? digest)
  "Whether a digest from delegate reports a failure instead of an answer."
  (string-prefix? "(subagent" digest)) ; the host lets no answer start this way

(define (should-escalate? request)
  "Decides whether a run may go to a cloud_specialist or an adjudicator. The first rule that matches wins."
  (define (fact name) (hash-table-ref request name))
  (cond ((and (fact "by-model") (< (fact "ungated-calls") 2))
         '(deny "cheaper personas have made fewer than 2 model calls in this thread; try one of them first"))
        ((>= (fact "spent") (fact "ceiling"))
         '(deny "the thread is at its token ceiling; start another thread, or raise budget.max_tokens"))
        ((< (* 2 (fact "spent")) (fact "ceiling")) '(allow "under half of the budget is spent"))
        ((fact "hard") '(allow "the task is marked as hard"))
        (else '(deny "half of the thread's budget is spent; use a cheaper persona, or add #:hard #t if the task needs this one"))))

(define-skill (delegate-each (goal string) (items list) (persona string "researcher"))
  "Do one goal for each item of a list, in parallel, and list the digests."
  (delegate-all (map (lambda (item) (string-append goal "\nThe item: " (json->string item))) items)
                #:persona persona))

(define-skill (do-then-verify (goal string) (persona string "worker"))
  "Have one subagent do a goal and another check the files. It fails unless the check passes."
  (let* ((report (ask goal #:persona persona))
         (verdict (ask (string-append "Check that this was done: " goal) #:persona "verifier"
                       #:returns pass-or-fail?)))
    (if (string-prefix? "PASS" verdict)
        report
        (error "the check did not pass:" verdict))))

(define (pass-or-fail? answer)
  "A string that starts with PASS or FAIL."
  (and (string? answer) (or (string-prefix? "PASS" answer) (string-prefix? "FAIL" answer))))

(define-skill (cheap-then-escalate (goal string) (specialist string) (cheap string "researcher"))
  "Try a goal on a cheap persona, and on the specialist if that one fails or is unsure."
  (let ((answer (guard (e ((memq (error-kind e) '(turns timeout overflow unreachable)) "UNSURE"))
                  (ask (string-append goal "\nIf you are not sure, answer UNSURE.") #:persona cheap))))
    (if (and (string? answer) (string-prefix? "UNSURE" (string-upcase answer)))
        (ask goal #:persona specialist)
        answer)))

(define-skill (vote (question string) (choices list) (voters integer 3) (persona string "researcher"))
  "Ask several subagents to pick one of the choices. It fails unless more than half agree."
  (let ((digests (delegate-all (make-list voters question) #:persona persona
                               #:returns (alist->hash-table `(("enum" . ,choices))))))
    (define (votes choice)
      (count (lambda (digest) (equal? digest (format "~a" choice))) digests))
    (car (or (find-tail (lambda (choice) (> (* 2 (votes choice)) voters)) choices)
             (error "no choice has a majority:" digests)))))

(define (design-steering)
  "Gives a text for #:steering, in a swarm that works on a user interface."
  "Work as a senior interface designer would.
- Find the project's design tokens (colours, type, spacing) first, and use them instead of new values.
- Give each control and view all seven states: default, hover, focus, active, disabled, loading, and empty or failed.
- Meet WCAG 2.1 AA: text contrast of 4.5 to 1, a visible focus, labels, and use by keyboard alone.
- Let the layout adapt from a phone to a wide screen, with targets of at least 44 pixels.
- Keep one clear hierarchy, and remove what does not serve it.
- Before you mend a flaw, ask why it arose until you reach its cause, and mend that.")
