;; Writing and reading JSON. Lua has none built in, so its twin does this in Lua.
(define (ticket i) `((id . ,i) (title . ,(string-append "ticket " (number->string i))) (open . ,(even? i)) (tags "a" "b")))
(define tickets (map ticket (iota 2000)))
(define (round-trip) (fold (lambda (t sum) (+ sum (get t "id") (length (get t "tags")))) 0 (parse-json (json->string tickets))))
(display (do ((k 0 (+ k 1)) (sum 0 (+ sum (round-trip)))) ((= k 10) sum))) (newline)
