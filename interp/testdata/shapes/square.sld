(define-library (shapes square)
  (import (scheme base) (shapes unit))
  (include-library-declarations "exports.inc")
  (include-ci "area.inc"))
