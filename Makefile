GOLANGCI_LINT_VERSION := v2.15.0

# Versioned, and outside the checkout, so that a new pin installs itself and a new clone need not.
TOOLS := $(firstword $(subst :, ,$(shell go env GOPATH)))/errand-tools
GOLANGCI_LINT := $(TOOLS)/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint
MODULES := bench .

PREFIX ?= $(HOME)/.local
DIST ?= dist
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
STAMP = -X github.com/errand/errand/internal/cli.stamp=$(VERSION)

.PHONY: build cluster temporal install dist test lint demo eval bench c-compiler sandbox peers

build:
	CGO_ENABLED=0 go build -trimpath -ldflags '$(STAMP)' -o bin/errand ./cmd/repl

cluster:
	CGO_ENABLED=0 go build -trimpath -ldflags '$(STAMP)' -o bin/errand-cluster ./cmd/cluster

# A shell leaves the ~ of PREFIX=~/x alone.
BINDIR = $(if $(filter ~%,$(firstword $(PREFIX))),$(HOME)$(PREFIX:~%=%),$(PREFIX))/bin

install: build
	mkdir -p "$(DESTDIR)$(BINDIR)"
	install -m 755 bin/errand "$(DESTDIR)$(BINDIR)/errand"
	@case ":$$PATH:" in *":$(BINDIR):"*) ;; *) \
		echo "$(BINDIR) is not on PATH; add this to your shell's profile: export PATH=\"$(BINDIR):\$$PATH\"" >&2;; esac

dist:
	@mkdir -p "$(DIST)" && rm -rf "$(DIST)"/errand-*-*-* "$(DIST)/SHA256SUMS"
	@set -e; for platform in $(PLATFORMS); do \
		name="errand-$(VERSION)-$$platform"; folder="$(DIST)/$$name"; \
		CGO_ENABLED=0 GOOS=$${platform%-*} GOARCH=$${platform#*-} \
			go build -trimpath -ldflags '-s -w $(STAMP)' -o "$$folder/errand" ./cmd/repl; \
		tar -cf - LICENSE README.md CHANGELOG.md docs examples personas-subagent/README.md bridge/lua/errand.lua | tar -xf - -C "$$folder"; \
		COPYFILE_DISABLE=1 tar -czf "$$folder.tar.gz" -C "$(DIST)" "$$name"; \
		rm -r "$$folder"; echo "$$folder.tar.gz"; \
	done
	@cd "$(DIST)" && $$(command -v sha256sum || echo shasum -a 256) errand-*.tar.gz >SHA256SUMS

# No cached results: the cache cannot see what goes into a command that a test builds.
test: c-compiler sandbox peers temporal
	@set -e; for module in $(MODULES); do (set -x; CGO_ENABLED=1 go -C $$module test -race -count=1 ./...); done

lint: $(GOLANGCI_LINT)
	@set -e; for module in $(MODULES); do (cd $$module; set -x; go vet ./...; "$(GOLANGCI_LINT)" run ./...); done

demo: build
	@CGO_ENABLED=0 go build -o bin/demo ./internal/demo
	bin/demo bin/errand --workspace examples/demo/workspace examples/demo/main.scm

# A report needs no model. Without its cache of earlier prompts in memory, a local server gives no
# contender the tokens of one that ran before it.
eval: sandbox
	@CGO_ENABLED=0 go build -o bin/demo ./internal/demo
	@CGO_ENABLED=0 go -C bench build -o ../bin/eval ./eval
	@$(if $(filter -report --report -h -help --help,$(EVAL_FLAGS)),,LLAMA_ARG_CACHE_RAM=0 bin/demo) bin/eval $(EVAL_FLAGS)

bench: sandbox temporal
	@$(call need,lua5.4,lua5.4,lua,lua5.4)
	@$(call need,rg,ripgrep,ripgrep,ripgrep)
	go -C bench run ./scheme
	@set -e; for module in $(MODULES); do (set -x; go -C $$module test -p 1 -run '^$$' -bench . -benchtime 2s ./...); done

$(GOLANGCI_LINT):
	GOBIN="$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

# $(call need,PROGRAM,APT,DNF,APK) installs those packages on Linux, unless the program is there.
need = [ "$$(go env GOOS)" != linux ] || command -v $(1) >/dev/null || { \
	sudo=; [ "$$(id -u)" = 0 ] || sudo=sudo; \
	if command -v apt-get >/dev/null; then $$sudo apt-get update && $$sudo apt-get install -y $(2); \
	elif command -v dnf >/dev/null; then $$sudo dnf install -y $(3); \
	elif command -v apk >/dev/null; then $$sudo apk add $(4); \
	else echo "the tests need $(1); install $(2)" >&2; exit 1; fi; }

# The race detector needs one on Linux.
c-compiler:
	@$(call need,$(firstword $(shell go env CC)),gcc libc6-dev,gcc,gcc musl-dev)

# The shell tool's sandbox, and what its tests run in it.
sandbox:
	@$(call need,bwrap,bubblewrap,bubblewrap,bubblewrap)
	@$(call need,bash,bash,bash,bash)
	@$(call need,git,git,git,git)
	@$(call need,python3,python3,python3,python3)
	@$(call need,ps,procps,procps-ng,procps)
	@$(call need,flock,util-linux,util-linux,flock)

# What the tests compare errand with, or connect it to.
peers:
	@$(call need,lua5.1,lua5.1,compat-lua,lua5.1)
	@sh bridge/mcp/testdata/install.sh

temporal:
	@sh cmd/cluster/install-temporal.sh
