PREFIX ?= $(HOME)/.local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
TOOLS := $(CURDIR)/.tools
export PATH := $(TOOLS)/go/bin:$(PATH)

.PHONY: build demo install test test-go test-editors lint tools bench vsix dist clean

build:
	CGO_ENABLED=0 go build -ldflags '-s -w -X main.version=$(VERSION)' -o bin/stet ./cmd/stet

demo: build
	PATH="$(CURDIR)/bin:$$PATH" sh docs/examples/demo.sh

install: build
	mkdir -p "$(DESTDIR)$(PREFIX)/bin"
	install -m 755 bin/stet "$(DESTDIR)$(PREFIX)/bin/stet"
