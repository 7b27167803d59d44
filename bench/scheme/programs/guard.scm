;; A guard around each of many calls, one in four of which fails.
(define (checked n) (if (= (modulo n 4) 0) (error "multiple of four:" n) n))
(define (run n)
  (do ((i 0 (+ i 1)) (total 0 (+ total (guard (e ((error-object? e) -1)) (+ 1 (checked i)))))) ((= i n) total)))
(display (run 600000)) (newline)
