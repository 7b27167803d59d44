GOLANGCI_LINT_VERSION := v2.15.0

# Versioned, and outside the checkout, so that a new pin installs itself and a new clone need not.
TOOLS := $(firstword $(subst :, ,$(shell go env GOPATH)))/errand-tools
GOLANGCI_LINT := $(TOOLS)/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint
MODULES := . $(patsubst %/go.mod,%,$(wildcard bench/go.mod))

.PHONY: build test lint demo bench c-compiler

build:
	CGO_ENABLED=0 go build -trimpath -o bin/errand ./cmd/repl

test: c-compiler
	@set -e; for module in $(MODULES); do (set -x; CGO_ENABLED=1 go -C $$module test -race ./...); done

lint: $(GOLANGCI_LINT)
	@set -e; for module in $(MODULES); do (cd $$module; set -x; go vet ./...; "$(GOLANGCI_LINT)" run ./...); done

demo: build
	@CGO_ENABLED=0 go build -o bin/demo ./internal/demo
	bin/demo bin/errand --workspace examples/demo/workspace examples/demo/main.scm

bench:
	@command -v lua5.4 >/dev/null || { echo "the benchmarks need lua5.4; install it with your package manager" >&2; exit 1; }
	go -C bench run ./scheme
	go -C bench test -run '^$$' -bench . -benchtime 2s ./...

$(GOLANGCI_LINT):
	GOBIN="$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

# The race detector needs one on Linux.
c-compiler:
	@[ "$$(go env GOOS)" != linux ] || command -v $(firstword $(shell go env CC)) >/dev/null || { \
		sudo=; [ "$$(id -u)" = 0 ] || sudo=sudo; \
		if command -v apt-get >/dev/null; then $$sudo apt-get update && $$sudo apt-get install -y gcc libc6-dev; \
		elif command -v dnf >/dev/null; then $$sudo dnf install -y gcc; \
		elif command -v apk >/dev/null; then $$sudo apk add gcc musl-dev; \
		else echo "the race detector needs a C compiler; install gcc" >&2; exit 1; fi; }
