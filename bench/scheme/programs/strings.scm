;; Building, cutting, searching and converting short strings.
(define (run n)
  (do ((i 0 (+ i 1))
       (total 0 (let* ((line (string-append "user" (number->string i) "@example.org"))
                       (at (string-contains line "@"))
                       (name (string-upcase (substring line 0 at))))
                  (+ total
                     (string-length name)
                     (char->integer (string-ref name (- at 1)))
                     (string->number (substring name 4 at))
                     (if (string<? name "USER5") 1 0)))))
      ((= i n) total)))
(display (run 300000)) (newline)
