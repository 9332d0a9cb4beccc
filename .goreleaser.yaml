# `make dist` runs this. It only writes to dist/ and publishes nothing.
version: 2
project_name: stet

before:
  hooks:
    - mkdir -p bin/completions
    - sh -c 'go run ./cmd/stet completion bash > bin/completions/stet.bash'
    - sh -c 'go run ./cmd/stet completion zsh > bin/completions/_stet'
    - sh -c 'go run ./cmd/stet completion fish > bin/completions/stet.fish'
    - sh -c 'go run ./cmd/stet completion powershell > bin/completions/stet.ps1'
    # Once here, because the platforms below package the extension at the same time.
    - make -C editors/vscode node_modules/.package-lock.json

builds:
  - main: ./cmd/stet
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    hooks:
      post: >-
        make -C editors/vscode vsix "STET={{ .Path }}"
        TARGET={{ replace .Os "windows" "win32" }}-{{ replace .Arch "amd64" "x64" }}

archives:
  - formats: [tar.gz]
    format_overrides:
      - { goos: windows, formats: [zip] }
    wrap_in_directory: true
    files:
      - README.md
      - CHANGELOG.md
      - docs
      - { src: bin/completions, dst: completions }
      - editors/nvim/doc
      - editors/nvim/lua
      - editors/nvim/plugin

checksum:
  name_template: checksums.txt
  extra_files:
    - glob: dist/*.vsix

snapshot:
  version_template: '{{ envOrDefault "VERSION" .ShortCommit }}'

changelog:
  disable: true

release:
  disable: true
