;; apply, rest arguments and several values.
(define (sum . numbers) (let next ((rest numbers) (total 0)) (if (null? rest) total (next (cdr rest) (+ total (car rest))))))
(define (logged f) (lambda arguments (apply f 1 arguments)))
(define (split n) (values (quotient n 7) (remainder n 7)))
(define (run n)
  (let ((f (logged sum)))
    (do ((i 0 (+ i 1)) (total 0 (let-values (((q r) (split i))) (+ total (f q r (max q r)))))) ((= i n) total))))
(display (run 500000)) (newline)
