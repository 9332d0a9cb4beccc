PREFIX ?= $(HOME)/.local
override PREFIX := $(patsubst ~/%,$(HOME)/%,$(PREFIX))
VERSION ?= $(patsubst v%,%,$(shell git describe --tags --always --dirty 2>/dev/null || echo dev))
TOOLS := $(CURDIR)/.tools
CONDA := micromamba create --quiet --yes --override-channels --channel conda-forge --prefix
NODE_TESTS := cmd/stet/e2e cmd/stet/mcptest
NODE_MODULES := $(NODE_TESTS:%=%/node_modules/.package-lock.json)
# The editors and ripgrep come from conda-forge. CI must have them; elsewhere their tests are left out without micromamba.
WITH_EDITORS := $(or $(CI),$(shell command -v micromamba))
export PATH := $(TOOLS)/ripgrep/bin:$(PATH)

.PHONY: build demo install test test-go test-editors stress fuzz lint bench vsix dist clean

build:
	CGO_ENABLED=0 go build -ldflags '-s -w -X main.version=$(VERSION)' -o bin/stet ./cmd/stet

demo: build
	@docs/examples/demo.sh bin/stet

install: build
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install -m 755 bin/stet "$(DESTDIR)$(PREFIX)/bin/"

test: test-go $(if $(WITH_EDITORS),test-editors)
	@$(if $(WITH_EDITORS),:,echo "The editors' tests were NOT run: they need micromamba and chromium on PATH.")

# The test cache cannot see the binary that many tests build, hence -count.
test-go: $(NODE_MODULES) $(if $(WITH_EDITORS),$(TOOLS)/ripgrep)
	GOFLAGS=-tags=jsonrpc2poison go test -race -count=1 ./...

test-editors: build
	$(MAKE) -C editors/nvim tools test
	$(MAKE) -C editors/vscode tools test

stress: $(NODE_MODULES)
	STET_STRESS=1 go test -count=1 -timeout 1h ./...

FUZZ_RUNS ?= 5000x
fuzz:
	@set -e; git grep -o '^func Fuzz[A-Za-z]*' -- '*_test.go' | while IFS=': ' read -r file _ name; do \
		echo "$$name"; go test "./$$(dirname "$$file")" -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZ_RUNS) -fuzzminimizetime 1x >"$${TMPDIR:-/tmp}/stet-fuzz.log" || \
			{ cat "$${TMPDIR:-/tmp}/stet-fuzz.log"; exit 1; }; \
	done

lint: $(TOOLS)/golangci-lint
	$(TOOLS)/golangci-lint/bin/golangci-lint run ./...
	GOOS=windows CGO_ENABLED=0 go vet ./...
	GOOS=darwin GOARCH=arm64 CGO_ENABLED=0 go vet ./...
	$(MAKE) -C editors/nvim tools lint
	$(MAKE) -C editors/vscode lint
	editors/vscode/node_modules/.bin/eslint --max-warnings 0 --config .eslint.config.mjs cmd

bench: build
	cmd/stet-bench/setup.sh
	go run ./cmd/stet-bench $(BENCH)

vsix: build
	$(MAKE) -C editors/vscode vsix

dist: $(TOOLS)/goreleaser
	VERSION=$(VERSION) $(TOOLS)/goreleaser/bin/goreleaser release --snapshot --clean

clean:
	rm -rf bin dist

%/node_modules/.package-lock.json: %/package-lock.json
	cd $* && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error

$(TOOLS)/ripgrep $(TOOLS)/golangci-lint $(TOOLS)/goreleaser:
	$(CONDA) $@ $(notdir $@)
