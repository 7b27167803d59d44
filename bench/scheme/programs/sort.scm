;; Sorting numbers by a builtin order, then pairs by a procedure.
(define numbers
  (do ((i 0 (+ i 1)) (r 1 (modulo (* r 16807) 2147483647)) (all '() (cons r all))) ((= i 100000) all)))
(define plain (sort numbers <))
(define keyed (sort (map (lambda (n) (cons (- n) n)) numbers) (lambda (a b) (< (car a) (car b)))))
(display (+ (list-ref plain 500) (cdr (list-ref keyed 500)))) (newline)
