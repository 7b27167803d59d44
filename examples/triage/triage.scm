;;; Sorts the tickets of a CSV file into lines of JSON. See README.md.

(define columns '("id" "subject" "body"))

(define goal "Say which team should handle this ticket, whether it is urgent, and whether you are sure.")

(define schema "{
  \"type\": \"object\",
  \"properties\": {
    \"team\": {\"enum\": [\"billing\", \"bugs\", \"accounts\", \"ideas\"]},
    \"urgent\": {\"type\": \"boolean\"},
    \"sure\": {\"type\": \"boolean\"}
  },
  \"required\": [\"team\", \"urgent\", \"sure\"],
  \"additionalProperties\": false
}")

(define (say template . values)
  (displayln (apply format template values) (current-error-port)))

;;; Reading

(define (header? line)
  (let ((words (map (lambda (word) (string-trim word "\"")) (regexp-split "[,;\\s]+" (string-downcase line)))))
    (every (lambda (column) (member column words)) columns)))

(define (row->ticket row)
  "Keeps the columns that are wanted, however their names are capitalized."
  (let ((fields (map (lambda (name) (cons (string-downcase name) (string-trim (get row name))))
                     (hash-table-keys row))))
    (alist->hash-table (map (lambda (column) (assoc column fields)) columns))))

(define (read-tickets path)
  (let* ((text (regexp-replace-all "\r\n?" (call-with-input-file path port->string) "\n"))
         ;; A spreadsheet may put a title above the header. parse-csv itself passes over a sep= line.
         (titles (or (list-index header? (lines (regexp-replace "^sep=.\\s*" text "")))
                     (error (format "~a has no header with the columns ~a" path (string-join columns ", ")))))
         (tickets (map row->ticket (parse-csv text #:header #t #:skip titles)))
         (seen (make-hash-table)))
    (for-each (lambda (ticket)
                (let ((id (get ticket "id")))
                  (when (or (string-null? id) (get seen id))
                    (error (format "~a: each row needs an id of its own, unlike ~a" path (json->string ticket))))
                  (hash-table-set! seen id #t)))
              tickets)
    tickets))

(define (ids-done path)
  (let ((text (guard (e ((not (file-exists? path)) "")) (read-file path))))
    (alist->hash-table (map (lambda (result) (cons (get result "id") #t)) (parse-json-lines text)))))

;;; Sorting

(define (opinion persona ticket)
  "Gives #f if the persona cannot sort this ticket. A failure that would recur on the next one is raised."
  (guard (e ((memq (error-kind e) '(turns invalid-result overflow))
             (say "~a: ~a: ~a" (get ticket "id") persona (condition-message e))
             #f))
    (hash-table-merge! (alist->hash-table `(("id" . ,(get ticket "id")) ("by" . ,persona)))
                       (ask goal #:persona persona #:input ticket #:returns schema))))

(define (triage ticket)
  (let ((cheap (opinion "sorter" ticket)))
    (if (and cheap (get cheap "sure"))
        cheap
        (opinion "specialist" ticket))))

;;; The job

(define (report-usage)
  (for-each (lambda (used)
              (say "~a: ~a calls, ~a tokens in, ~a out~a"
                   (get used "persona") (get used "calls") (get used "input") (get used "output")
                   (if (number? (get used "cost")) (format ", $~,4f" (get used "cost")) "")))
            (get (usage) "personas")))

(define (main input output)
  (let* ((tickets (read-tickets input))
         (done (ids-done output))
         (todo (remove (lambda (ticket) (get done (get ticket "id"))) tickets))
         (left (length todo)))
    (guard (e ((error-kind e) (say "stopped: ~a" (condition-message e))))
      (for-each (lambda (ticket)
                  (let ((result (triage ticket)))
                    (when result
                      (append-file output (json->string result)) ; at once, so that no failure loses it
                      (set! left (- left 1)))))
                todo))
    (report-usage)
    (say "~a of ~a tickets are in ~a" (- (length tickets) left) (length tickets) output)
    (exit (if (zero? left) 0 1))))

(unless (= (length (command-line)) 3)
  (say "usage: errand --personas personas triage.scm TICKETS.csv RESULTS.jsonl")
  (exit 2))
(apply main (cdr (command-line)))
