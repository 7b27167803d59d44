;;; Lists: R7RS and SRFI 1. A name that ends in ! may reuse its argument, and need not.

;; Checks that the walk of argument n ended where a list does.
(define (%ended rest n list) (unless (null? rest) (%wrong n list "a list")))

;; The first items of some lists, before tail, or #f if one has ended.
(define (%cars lists tail)
  (cond ((null? lists) tail)
        ((pair? (car lists)) (let ((rest (%cars (cdr lists) tail))) (and rest (cons (caar lists) rest))))
        (else (%ended (car lists) 0 (car lists)) #f)))

(define (%cdrs lists) (if (null? lists) '() (cons (cdar lists) (%cdrs (cdr lists)))))

(define (zip list . lists)
  (let next ((lists (cons list lists)))
    (let ((cars (%cars lists '())))
      (if cars (cons cars (next (%cdrs lists))) '()))))

(define (%spread f) (lambda (items) (apply f items)))

(define (map f list . lists)
  (cond ((null? lists)
         (let next ((rest list))
           (if (pair? rest)
               (let ((item (f (car rest)))) (cons item (next (cdr rest))))
               (begin (%ended rest 2 list) '()))))
        ((null? (cdr lists))
         (let next ((a list) (b (car lists)))
           (if (and (pair? a) (pair? b))
               (let ((item (f (car a) (car b)))) (cons item (next (cdr a) (cdr b))))
               (begin (if (pair? a) (%ended b 3 (car lists)) (%ended a 2 list)) '()))))
        (else
         (let next ((lists (cons list lists)))
           (let ((cars (%cars lists '())))
             (if cars (let ((item (apply f cars))) (cons item (next (%cdrs lists)))) '()))))))
(define map! map)
(define map-in-order map)

(define (for-each f list . lists)
  (if (null? lists)
      (do ((rest list (cdr rest))) ((not (pair? rest)) (%ended rest 2 list))
        (f (car rest)))
      (let next ((lists (cons list lists)))
        (let ((cars (%cars lists '())))
          (when cars (apply f cars) (next (%cdrs lists)))))))

(define (append-map f list . lists) (concatenate (apply map f list lists)))
(define append-map! append-map)
(define (concatenate lists) (apply append lists))
(define concatenate! concatenate)
(define (filter-map f list . lists) (filter values (apply map f list lists)))

(define (fold f result list . lists)
  (if (null? lists)
      (do ((rest list (cdr rest)) (result result (f (car rest) result)))
          ((not (pair? rest)) (%ended rest 3 list) result))
      (let next ((result result) (lists (cons list lists)))
        (let ((cars (%cars lists (cons result '()))))
          (if cars (next (apply f cars) (%cdrs lists)) result)))))
(define foldl fold)

(define (fold-right f result list . lists)
  (if (null? lists)
      (fold f result (reverse list))
      (fold (lambda (items result) (apply f (append items (cons result '())))) result (reverse (apply zip list lists)))))
(define foldr fold-right)

(define (fold-left f result list . lists)
  (if (null? lists)
      (fold (lambda (item result) (f result item)) result list)
      (fold (lambda (items result) (apply f result items)) result (apply zip list lists))))

(define (reduce f default list) (if (null? list) default (fold f (car list) (cdr list))))
(define (reduce-right f default list) (reduce f default (reverse list)))

(define (pair-fold f result . lists)
  (let next ((result result) (lists lists))
    (if (%cars lists '())
        (let ((rests (%cdrs lists))) (next (apply f (append lists (list result))) rests))
        result)))

(define (pair-fold-right f result . lists)
  (let next ((lists lists))
    (if (%cars lists '()) (apply f (append lists (list (next (%cdrs lists))))) result)))

(define (pair-for-each f . lists)
  (when (%cars lists '())
    (let ((rests (%cdrs lists)))
      (apply f lists)
      (apply pair-for-each f rests))))

(define (unfold stop? item step seed (tail (lambda (seed) '())))
  (let next ((seed seed))
    (if (stop? seed) (tail seed) (let ((first (item seed))) (cons first (next (step seed)))))))

(define (unfold-right stop? item step seed (tail '()))
  (let next ((seed seed) (result tail))
    (if (stop? seed) result (let ((first (item seed))) (next (step seed) (cons first result))))))

(define (filter keep? list)
  (let next ((rest list))
    (cond ((not (pair? rest)) (%ended rest 2 list) '())
          ((keep? (car rest)) (cons (car rest) (next (cdr rest))))
          (else (next (cdr rest))))))
(define filter! filter)
(define (remove drop? list) (filter (lambda (item) (not (drop? item))) list))
(define remove! remove)

(define (partition in? list)
  (let next ((rest list) (in '()) (out '()))
    (cond ((not (pair? rest)) (%ended rest 2 list) (values (reverse in) (reverse out)))
          ((in? (car rest)) (next (cdr rest) (cons (car rest) in) out))
          (else (next (cdr rest) in (cons (car rest) out))))))
(define partition! partition)

(define (find-tail found? list)
  (let next ((rest list))
    (cond ((not (pair? rest)) (%ended rest 2 list) #f)
          ((found? (car rest)) rest)
          (else (next (cdr rest))))))

(define (find found? list) (let ((rest (find-tail found? list))) (and rest (car rest))))
(define (drop-while drop? list) (or (find-tail (lambda (item) (not (drop? item))) list) '()))

(define (span in? list)
  (let next ((rest list) (in '()))
    (if (and (not (null? rest)) (in? (car rest)))
        (next (cdr rest) (cons (car rest) in))
        (values (reverse in) rest))))
(define span! span)
(define (break out? list) (span (lambda (item) (not (out? item))) list))
(define break! break)
(define (take-while in? list) (receive (in rest) (span in? list) in))
(define take-while! take-while)

(define (any test list . lists)
  (cond ((pair? lists) (any (%spread test) (apply zip list lists)))
        ((null? list) #f)
        (else (let next ((rest list))
                (if (null? (cdr rest)) (test (car rest)) (or (test (car rest)) (next (cdr rest))))))))

(define (every test list . lists)
  (cond ((pair? lists) (every (%spread test) (apply zip list lists)))
        ((null? list) #t)
        (else (let next ((rest list))
                (if (null? (cdr rest)) (test (car rest)) (and (test (car rest)) (next (cdr rest))))))))

(define (list-index found? list . lists)
  (if (pair? lists)
      (list-index (%spread found?) (apply zip list lists))
      (let next ((rest list) (i 0))
        (and (not (null? rest)) (if (found? (car rest)) i (next (cdr rest) (+ i 1)))))))

(define (count counts? list . lists)
  (if (pair? lists)
      (count (%spread counts?) (apply zip list lists))
      (do ((rest list (cdr rest)) (n 0 (if (counts? (car rest)) (+ n 1) n)))
          ((not (pair? rest)) (%ended rest 2 list) n))))

(define (member item list . same?)
  (if (null? same?) (%member item list) (find-tail (lambda (other) ((car same?) item other)) list)))

(define (assoc key list . same?)
  (if (null? same?) (%assoc key list) (find (lambda (entry) ((car same?) key (car entry))) list)))

(define (delete item list (same? equal?)) (remove (lambda (other) (same? item other)) list))
(define delete! delete)

(define (delete-duplicates list (same? equal?))
  (if (or (eq? same? equal?) (eq? same? eqv?) (eq? same? eq?) (eq? same? string=?))
      (let ((seen (make-hash-table same?)))
        (filter (lambda (item) (and (not (hash-table-exists? seen item)) (hash-table-set! seen item #t))) list))
      (reverse (fold (lambda (item kept) (if (any (lambda (old) (same? old item)) kept) kept (cons item kept))) '() list))))
(define delete-duplicates! delete-duplicates)

(define (alist-cons key value list) (cons (cons key value) list))
(define (alist-copy list) (map (lambda (entry) (if (pair? entry) (cons (car entry) (cdr entry)) entry)) list))
(define (alist-delete key list (same? equal?)) (remove (lambda (entry) (same? key (car entry))) list))
(define alist-delete! alist-delete)

(define (xcons rest first) (cons first rest))
(define (car+cdr pair) (values (car pair) (cdr pair)))
(define (not-pair? value) (not (pair? value)))
(define (null-list? list) (and (not (pair? list)) (begin (%ended list 1 list) #t)))
(define (dotted-list? value) (not (or (list? value) (circular-list? value))))
(define (length+ list) (and (not (circular-list? list)) (length list)))
(define (list-tabulate n item) (map item (iota n)))
(define (circular-list . items) (when (pair? items) (set-cdr! (last-pair items) items)) items)

(define (take-right list n)
  (do ((lead (drop list n) (cdr lead)) (rest list (cdr rest))) ((not (pair? lead)) rest)))

(define (drop-right list n)
  (let next ((lead (drop list n)) (rest list))
    (if (pair? lead) (cons (car rest) (next (cdr lead) (cdr rest))) '())))
(define drop-right! drop-right)
(define (split-at list n) (values (take list n) (drop list n)))
(define split-at! split-at)

(define (%unzip rows n) (apply values (list-tabulate n (lambda (i) (map (lambda (row) (list-ref row i)) rows)))))
(define (unzip1 rows) (%unzip rows 1))
(define (unzip2 rows) (%unzip rows 2))
(define (unzip3 rows) (%unzip rows 3))
(define (unzip4 rows) (%unzip rows 4))
(define (unzip5 rows) (%unzip rows 5))

(define (%neighbours? related? items) (or (null? items) (and (every related? items (cdr items)) #t)))
(define (%flip f) (lambda (x y) (f y x)))
(define (%subset? same? a b) (every (lambda (item) (member item b same?)) a))

(define (list= same? . lists)
  (%neighbours? (lambda (a b) (and (= (length a) (length b)) (every same? a b))) lists))

(define (lset<= same? . lists) (%neighbours? (lambda (a b) (%subset? same? a b)) lists))

(define (lset= same? . lists)
  (%neighbours? (lambda (a b) (and (%subset? same? a b) (%subset? (%flip same?) b a))) lists))

(define (lset-adjoin same? list . items)
  (fold (lambda (item list) (if (member item list (%flip same?)) list (cons item list))) list items))

(define (lset-union same? . lists)
  (reduce (lambda (items list) (if (null? list) items (apply lset-adjoin same? list items))) '() lists))
(define lset-union! lset-union)

(define (lset-intersection same? list . lists)
  (filter (lambda (item) (every (lambda (other) (member item other same?)) lists)) list))
(define lset-intersection! lset-intersection)

(define (lset-diff+intersection same? list . lists)
  (partition (lambda (item) (not (any (lambda (other) (member item other same?)) lists))) list))
(define lset-diff+intersection! lset-diff+intersection)

(define (lset-difference same? list . lists)
  (receive (only both) (apply lset-diff+intersection same? list lists) only))
(define lset-difference! lset-difference)

(define (lset-xor same? . lists)
  (reduce (lambda (b a) (append (lset-difference same? a b) (lset-difference same? b a))) '() lists))
(define lset-xor! lset-xor)
