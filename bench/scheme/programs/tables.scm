;; Hash tables with integer keys: Collatz lengths, remembered.
(define lengths (make-hash-table))
(define (collatz n)
  (cond ((= n 1) 1)
        ((hash-table-ref/default lengths n #f))
        (else (let ((found (+ 1 (collatz (if (even? n) (quotient n 2) (+ (* 3 n) 1))))))
                (hash-table-set! lengths n found)
                found))))
(display (do ((i 1 (+ i 1)) (best 0 (max best (collatz i)))) ((> i 200000) best))) (newline)
