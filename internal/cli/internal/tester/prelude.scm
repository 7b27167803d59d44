(define-syntax test
  (syntax-rules ()
    ((test name body ...) (when (begin-test name) (let () body ...)))))

(define-syntax expect-error
  (syntax-rules ()
    ((expect-error expression part)
     (expect-text (or (guard (e ((error-object? e) (format "~a~a" (error-object-message e) (error-object-irritants e)))
                                (else (format "~a" e)))
                        expression
                        #f)
                      (error "there was no error"))
                  part))))
