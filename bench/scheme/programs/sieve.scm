;; Vectors: primes below a million, five times.
(define (count-primes n)
  (let ((composite (make-vector (+ n 1) #f)))
    (do ((i 2 (+ i 1))
         (count 0 (if (vector-ref composite i)
                      count
                      (do ((j (* i i) (+ j i))) ((> j n) (+ count 1)) (vector-set! composite j #t)))))
        ((> i n) count))))
(display (do ((k 0 (+ k 1)) (sum 0 (+ sum (count-primes 1000000)))) ((= k 5) sum))) (newline)
