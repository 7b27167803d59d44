;;; What sandboxes lack.

(define (%exit code)
  (%travel (%root-extent))
  (emergency-exit code))

(define (exit (code 0)) (%exit code))

(define (load path . environment)
  (let ((compile (apply %file-forms path environment)))
    (let next ((i 0) (result (if #f #f)))
      (let ((run (compile i)))
        (if run (next (+ i 1) (run)) result)))))

(define (scheme-report-environment . version) (environment (list 'scheme 'r5rs)))
(define (null-environment . version) (environment (list 'scheme 'r5rs 'syntax)))

(define (call-with-input-file path receiver) (call-with-port (open-input-file path) receiver))
(define (call-with-output-file path receiver) (call-with-port (open-output-file path) receiver))

(define (with-input-from-file path thunk)
  (call-with-input-file path (lambda (port) (parameterize ((current-input-port port)) (thunk)))))

(define (with-output-to-file path thunk)
  (call-with-output-file path (lambda (port) (parameterize ((current-output-port port)) (thunk)))))
