;;; Derived syntax. A macro's first pattern is what its errors show as its usage.

(define-syntax when
  (syntax-rules ()
    ((when test body ...) (if test (begin body ...)))))

(define-syntax unless
  (syntax-rules ()
    ((unless test body ...) (if test (if #f #f) (begin body ...)))))

(define-syntax do
  (syntax-rules ()
    ((do ((name start next ...) ...) (done? result ...) body ...)
     (let again ((name start) ...)
       (if done?
           (begin result ...)
           (begin body ... (again (%do-next name next ...) ...)))))))

(define-syntax %do-next
  (syntax-rules ()
    ((_ name) name)
    ((_ name next) next)
    ((_ name . more) (syntax-error "do: this variable has more than one step:" name))))

(define-syntax case
  (syntax-rules ()
    ((case key (data body ...) ...)
     (let ((value key)) (%case value (data body ...) ...)))))

(define-syntax %case
  (syntax-rules (else =>)
    ((_ value) (if #f #f))
    ((_ value (else => receiver)) (receiver value))
    ((_ value (else body ...)) (begin body ...))
    ((_ value ((datum ...) => receiver) . more)
     (if (or (eqv? value 'datum) ...) (receiver value) (%case value . more)))
    ((_ value ((datum ...) body ...) . more)
     (if (or (eqv? value 'datum) ...) (begin body ...) (%case value . more)))
    ((_ value clause . more)
     (syntax-error "case: a clause starts with a list of data, or with else if it is the last:" clause))))

(define-syntax case-lambda
  (syntax-rules ()
    ((case-lambda (formals body ...) ...) (%case-lambda (lambda formals body ...) ...))))

(define-syntax let*-values
  (syntax-rules ()
    ((let*-values ((formals producer) binding ...) body ...)
     (receive formals producer (let*-values (binding ...) body ...)))
    ((_ () body ...) (let () body ...))))

;; Several values travel as one object, so a variable can hold them until all
;; the producers have run.
(define-syntax let-values
  (syntax-rules ()
    ((let-values ((formals producer)) body ...) (receive formals producer body ...))
    ((_ ((formals producer) ...) body ...) (%let-values ((formals producer) ...) () body ...))))

(define-syntax %let-values
  (syntax-rules ()
    ((_ () held body ...) (let*-values held body ...))
    ((_ ((formals producer) . more) (held ...) body ...)
     (let ((results producer)) (%let-values more (held ... (formals results)) body ...)))))

(define-syntax define-values
  (syntax-rules ()
    ((define-values (name ...) producer) (%define-values (name ...) (name ...) producer))
    ((_ (name ... . rest) producer) (%define-values (name ... rest) (name ... . rest) producer))))

(define-syntax %define-values
  (syntax-rules ()
    ((_ (name ...) formals producer)
     (begin
       (define results (receive formals producer (list name ...)))
       (define name (let ((result (car results))) (set! results (cdr results)) result))
       ...))))

(define-syntax define-record-type
  (syntax-rules ()
    ((define-record-type type (make field ...) is? (name accessor ...) ...)
     (begin
       (define own (%record-type 'type '(name ...))) ; the constructor may take the type's name
       (define type own)
       (define make (%record-constructor own 'make '(field ...)))
       (define is? (%record-predicate own 'is?))
       (%define-field own name accessor ...)
       ...))
    ((_ type #f is? (name accessor ...) ...) (define-record-type type (unused) is? (name accessor ...) ...))
    ((_ type make is? (name accessor ...) ...) (define-record-type type (make name ...) is? (name accessor ...) ...))))

(define-syntax %define-field
  (syntax-rules ()
    ((_ type name) (begin))
    ((_ type name get) (define get (%record-accessor type 'get 'name)))
    ((_ type name get put) (begin (%define-field type name get) (define put (%record-modifier type 'put 'name))))
    ((_ type name . more) (syntax-error "define-record-type: this field has more than two procedures:" name))))

(define-syntax parameterize
  (syntax-rules ()
    ((parameterize ((parameter value) ...) body ...)
     (%parameterize (list (cons parameter value) ...) (lambda () body ...)))))

(define-syntax guard
  (syntax-rules ()
    ((guard (name clause ...) body ...)
     (%guard (lambda () body ...) (lambda (name) (%guard-clauses clause ...))))))

;; Gives a thunk that runs the clause that applies, or #f.
(define-syntax %guard-clauses
  (syntax-rules (else =>)
    ((_) #f)
    ((_ (else body ...)) (lambda () body ...))
    ((_ (test) . more) (%guard-clauses (test => values) . more))
    ((_ (test => receiver) . more)
     (let ((result test)) (if result (lambda () (receiver result)) (%guard-clauses . more))))
    ((_ (test body ...) . more) (if test (lambda () body ...) (%guard-clauses . more)))
    ((_ clause . more) (syntax-error "guard: a clause is (test body ...), not" clause))))

(define-syntax delay
  (syntax-rules ()
    ((delay expression) (delay-force (%promise (cons #t expression))))))

(define-syntax delay-force
  (syntax-rules ()
    ((delay-force expression) (%promise (cons #f (lambda () expression))))))

(define-syntax assert
  (syntax-rules ()
    ((assert test) (or test (error "assertion failed:" 'test)))
    ((_ test message irritant ...) (or test (error message irritant ...)))))
