(define-library (shapes unit) (import (scheme base)) (export unit) (begin (define unit 10)))
