;;; Control, and the dynamic environment.
;;;
;;; A thread is always in an extent, (wind handlers . parameters), which nothing
;;; changes; entering another replaces it. A wind is #f, or for the innermost
;;; dynamic-wind a vector of its depth, its two thunks and the extent outside it.

(define (%with-handlers extent handlers) (cons (car extent) (cons handlers (cddr extent))))

(define (%wind-depth wind) (if wind (vector-ref wind 0) 0))

(define (%within extent thunk)
  (let ((outside (%extent)))
    (%enter! extent)
    (let ((result (thunk)))
      (%enter! outside)
      result)))

(define (dynamic-wind before thunk after)
  (unless (procedure? after) (%wrong 3 after "a procedure"))
  (before)
  (let* ((outside (%extent))
         (wind (vector (+ (%wind-depth (car outside)) 1) before after outside))
         (result (%within (cons wind (cdr outside)) thunk)))
    (after)
    result))

;; Goes to an extent, running the thunks of the winds that it leaves and enters.
(define (%travel target)
  (let ((from (car (%extent))) (to (car target)))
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
  (let ((outside (%extent)))
    (%within (%with-handlers outside (cons handler (cadr outside))) thunk)))

;; Calls the innermost handler, and stays in the extent that it ran in.
(define (%handle object)
  (let* ((here (%extent)) (handlers (cadr here)))
    (when (null? handlers)
      (let ((fail (%report object)))
        (%travel (%root-extent))
        (fail)))
    (%enter! (%with-handlers here (cdr handlers)))
    ((car handlers) object)))

(define (raise-continuable object)
  (let* ((here (%extent)) (result (%handle object)))
    (%enter! here)
    result))

(define (raise object)
  (%handle object)
  (error "a handler returned from an error, which cannot go on; to recover, use guard:" object))

;; Choosing a clause before leaving the raise's frames means that no
;; continuation need be captured, for either outcome.
(define (%guard body choose)
  (let* ((depth (%depth))
         (outside (%extent))
         (handler (lambda (object)
                    (let ((inside (%extent)))
                      (%travel outside)
                      (let ((clause (choose object)))
                        (when clause (%unwind depth clause))
                        (%travel inside)
                        (raise-continuable object))))))
    (%enter! (%with-handlers outside (cons handler (cadr outside))))
    (let ((result (body)))
      (%enter! outside)
      result)))

(define (make-parameter value (convert #f))
  (%parameter (if convert (convert value) value) convert))

(define (%parameterize bindings body)
  (let ((here (%extent)))
    (let bind ((bindings bindings) (parameters (cddr here)))
      (if (null? bindings)
          (%within (cons (car here) (cons (cadr here) parameters)) body)
          (let* ((binding (car bindings)) (convert (%converter (car binding))))
            (bind (cdr bindings)
                  (cons (if convert (cons (car binding) (convert (cdr binding))) binding) parameters)))))))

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
