;;; Control, and the dynamic environment.
;;;
;;; A thread is always in an extent (see extent.go). Its wind is #f, or for the
;;; innermost dynamic-wind a vector of its depth, its two thunks and the extent
;;; outside it.

(define (%wind-depth wind) (if wind (vector-ref wind 0) 0))

;; Calls a thunk, then goes back to an extent.
(define (%then-enter outside thunk)
  (let ((result (thunk)))
    (%enter! outside)
    result))

(define (dynamic-wind before thunk after)
  (unless (procedure? after) (%wrong 3 after "a procedure"))
  (before)
  (let* ((here (%extent))
         (wind (vector (+ (%wind-depth (%wind here)) 1) before after here))
         (result (%then-enter (%enter-wind! wind) thunk)))
    (after)
    result))

;; Goes to an extent, running the thunks of the winds that it leaves and enters.
(define (%travel target)
  (let ((from (%wind (%extent))) (to (%wind target)))
    (cond ((eq? from to) (%enter! target))
          ((>= (%wind-depth from) (%wind-depth to))
           (%enter! (vector-ref from 3))
           ((vector-ref from 2))
           (%travel target))
          (else
           (%travel (vector-ref to 3))
           ((vector-ref to 1))
           (%enter! target)))))

(define (%throw extent k result)
  (%travel extent)
  (k result))

(define (call-with-values producer consumer) (%apply-values consumer (producer)))

(define (with-exception-handler handler thunk)
  (unless (procedure? handler) (%wrong 1 handler "a procedure"))
  (%then-enter (%enter-handler! handler) thunk))

;; A guard's handler gives a thunk that runs the clause that applies, or #f.
;; Asking it before leaving the raise's frames means that no continuation need be
;; captured, for either outcome.
(define (%guard body choose)
  (let* ((outside (%enter-guard! choose)) (result (body)))
    (%enter! outside)
    result))

;; Calls the innermost handler, and stays in the extent that it ran in.
(define (%handle object)
  (let* ((here (%extent)) (handler (%handler here)) (depth (%guard-depth here)))
    (cond ((not handler)
           (let ((fail (%report object)))
             (%travel (%root-extent))
             (fail)))
          (depth
           (%travel (%outside-handler here))
           (let ((clause (handler object)))
             (when clause (%unwind depth clause)))
           (%travel here)
           (%leave-handler!)
           (%handle object))
          (else
           (%leave-handler!)
           (handler object)))))

(define (raise-continuable object)
  (let* ((here (%extent)) (result (%handle object)))
    (%enter! here)
    result))

(define (raise object)
  (%handle object)
  (error "a handler returned from an error, which cannot go on; to recover, use guard:" object))

(define (make-parameter value (convert #f))
  (%parameter (if convert (convert value) value) convert))

(define (%parameterize bindings body)
  (do ((rest bindings (cdr rest))) ((null? rest))
    (let ((convert (%converter (caar rest))))
      (when convert (set-cdr! (car rest) (convert (cdar rest))))))
  (%then-enter (%enter-parameters! bindings) body))

(define (make-promise value) (if (promise? value) value (%promise (cons #t value))))

;; A promise takes over the state of the one that its thunk returns, so that a
;; chain of delay-force runs in constant space.
(define (force promise)
  (if (promise? promise)
      (let ((state (%promise-state promise)))
        (if (car state)
            (cdr state)
            (let* ((next (make-promise ((cdr state)))) (state (%promise-state promise)))
              (unless (car state)
                (set-car! state (car (%promise-state next)))
                (set-cdr! state (cdr (%promise-state next)))
                (%set-promise-state! next state))
              (force promise))))
      promise))

(define (call-with-port port receiver)
  (let ((result (receiver port)))
    (close-port port)
    result))

(define (call-with-output-string receiver)
  (let ((port (open-output-string)))
    (receiver port)
    (get-output-string port)))

(define (with-output-to-string thunk)
  (call-with-output-string (lambda (port) (parameterize ((current-output-port port)) (thunk)))))

(define (identity value) value)

(define (rationalize x tolerance)
  (define (simplest low high)
    (let ((whole (floor low)))
      (cond ((= whole low) whole)
            ((< whole (floor high)) (+ whole 1))
            (else (+ whole (/ (simplest (/ (- high whole)) (/ (- low whole)))))))))
  (let ((low (- x (abs tolerance))) (high (+ x (abs tolerance))))
    (cond ((or (nan? low) (nan? high)) +nan.0)
          ((positive? low) (simplest low high))
          ((negative? high) (- (simplest (- high) (- low))))
          ((exact? low) 0)
          (else 0.0))))
