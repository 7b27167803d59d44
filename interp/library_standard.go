package interp

import "strings"

// hasStandardLibrary reports whether a library is built in and has anything
// that this interpreter may see.
func (in *Interp) hasStandardLibrary(name string) bool {
	first, _, _ := strings.Cut(standardLibraries[name], " ")
	return name == builtinLibrary || first != "" && (!in.sandboxed || !base().cells[first].trusted)
}

func (in *Interp) standardLibrary(name string) library {
	names := strings.Fields(standardLibraries[name])
	if name == builtinLibrary {
		names = in.builtinNames()
	}
	exports := library{}
	for _, name := range names {
		if c := in.visibleBuiltin(name); c != nil {
			exports[name] = c
		}
	}
	return exports
}

// builtinLibrary exports every builtin.
const builtinLibrary = "(builtins)"

const (
	deepAccessors = `caaar caadr cadar caddr cdaar cdadr cddar cdddr caaaar caaadr caadar caaddr cadaar cadadr caddar
		cadddr cdaaar cdaadr cdadar cdaddr cddaar cddadr cdddar cddddr `
	caseNames = `char-alphabetic? char-ci<=? char-ci<? char-ci=? char-ci>=? char-ci>? char-downcase char-lower-case?
		char-numeric? char-upcase char-upper-case? char-whitespace? string-ci<=? string-ci<? string-ci=? string-ci>=?
		string-ci>? `
	textFileNames = `call-with-input-file call-with-output-file open-input-file open-output-file with-input-from-file
		with-output-to-file `
	pairNames = `append assoc assq assv caar cadr car cdar cddr cdr cons for-each length list list-ref map member memq
		memv null? pair? reverse set-car! set-cdr! `
	olderSyntax = `... => _ and begin case cond define define-syntax do else if lambda let let* let-syntax letrec
		letrec-syntax or quasiquote quote set! syntax-rules unquote unquote-splicing `
	// What R5RS and (scheme base) share.
	olderNames = olderSyntax + pairNames + `* + - / < <= = > >= abs apply boolean? call-with-current-continuation
		call-with-values ceiling char->integer char-ready? char<=? char<? char=? char>=? char>? char? close-input-port
		close-output-port complex? current-input-port current-output-port denominator dynamic-wind eof-object? eq?
		equal? eqv? even? exact? expt floor gcd inexact? input-port? integer->char integer? lcm list->string
		list->vector list-tail list? make-string make-vector max min modulo negative? newline not number->string
		number? numerator odd? output-port? peek-char positive? procedure? quotient rational? rationalize read-char
		real? remainder round string string->list string->number string->symbol string-append string-copy string-fill!
		string-length string-ref string-set! string<=? string<? string=? string>=? string>? string? substring
		symbol->string symbol? truncate values vector vector->list vector-fill! vector-length vector-ref vector-set!
		vector? write-char zero? `
)

var standardLibraries = map[string]string{
	"(scheme base)": olderNames + `binary-port? boolean=? bytevector bytevector-append bytevector-copy bytevector-copy!
		bytevector-length bytevector-u8-ref bytevector-u8-set! bytevector? call-with-port call/cc close-port
		cond-expand current-error-port define-record-type define-values eof-object error error-object-irritants
		error-object-message error-object? exact exact-integer-sqrt exact-integer? features file-error? floor-quotient
		floor-remainder floor/ flush-output-port get-output-bytevector get-output-string guard include include-ci
		inexact input-port-open? let*-values let-values letrec* list-copy list-set! make-bytevector make-list
		make-parameter open-input-bytevector open-input-string open-output-bytevector open-output-string
		output-port-open? parameterize peek-u8 port? raise raise-continuable read-bytevector read-bytevector!
		read-error? read-line read-string read-u8 square string->utf8 string->vector string-copy! string-for-each
		string-map symbol=? syntax-error textual-port? truncate-quotient truncate-remainder truncate/ u8-ready? unless
		utf8->string vector->string vector-append vector-copy vector-copy! vector-for-each vector-map when
		with-exception-handler write-bytevector write-string write-u8`,
	"(scheme case-lambda)":     "case-lambda",
	"(scheme char)":            caseNames + "char-foldcase digit-value string-downcase string-foldcase string-upcase",
	"(scheme complex)":         "magnitude real-part imag-part",
	"(scheme cxr)":             deepAccessors,
	"(scheme eval)":            "eval environment",
	"(scheme file)":            textFileNames + "delete-file file-exists? open-binary-input-file open-binary-output-file",
	"(scheme inexact)":         "acos asin atan cos exp finite? infinite? log nan? sin sqrt tan",
	"(scheme lazy)":            "delay delay-force force make-promise promise?",
	"(scheme load)":            "load",
	"(scheme process-context)": "command-line emergency-exit exit get-environment-variable get-environment-variables",
	"(scheme read)":            "read",
	"(scheme repl)":            "interaction-environment",
	"(scheme time)":            "current-jiffy current-second jiffies-per-second",
	"(scheme write)":           "display write write-shared write-simple",
	"(scheme r5rs)": olderNames + deepAccessors + caseNames + textFileNames + `acos asin atan cos delay display eval
		exact->inexact exp force imag-part inexact->exact interaction-environment load log magnitude null-environment
		read real-part scheme-report-environment sin sqrt tan write`,
	"(scheme r5rs syntax)": olderSyntax + "delay",
	"(srfi 1)": pairNames + deepAccessors + `alist-cons alist-copy alist-delete alist-delete! any append! append-map
		append-map! append-reverse append-reverse! break break! car+cdr circular-list circular-list? concatenate
		concatenate! cons* count delete delete! delete-duplicates delete-duplicates! dotted-list? drop drop-right
		drop-right! drop-while eighth every fifth filter filter! filter-map find find-tail first fold fold-right fourth
		iota last last-pair length+ list-copy list-index list-tabulate list= lset-adjoin lset-diff+intersection
		lset-diff+intersection! lset-difference lset-difference! lset-intersection lset-intersection! lset-union
		lset-union! lset-xor lset-xor! lset<= lset= make-list map! map-in-order ninth not-pair? null-list? pair-fold
		pair-fold-right pair-for-each partition partition! proper-list? reduce reduce-right remove remove! reverse!
		second seventh sixth span span! split-at split-at! take take! take-right take-while take-while! tenth third
		unfold unfold-right unzip1 unzip2 unzip3 unzip4 unzip5 xcons zip`,
	"(srfi 8)": "receive",
	"(srfi 69)": `alist->hash-table hash hash-by-identity hash-table->alist hash-table-copy hash-table-delete!
		hash-table-equivalence-function hash-table-exists? hash-table-fold hash-table-hash-function hash-table-keys
		hash-table-merge! hash-table-ref hash-table-ref/default hash-table-set! hash-table-size hash-table-update!
		hash-table-update!/default hash-table-values hash-table-walk hash-table? make-hash-table string-ci-hash
		string-hash`,
}
