version: "2"
run:
  allow-parallel-runners: true
linters:
  default: standard
  enable: [depguard, errorlint, misspell, unconvert]
  settings:
    depguard:
      rules:
        guard:
          files: ["**/guard/**"]
          deny:
            - { pkg: stet/handlers, desc: imports run cmd -> server -> handlers -> guard }
            - { pkg: stet/server, desc: imports run cmd -> server -> handlers -> guard }
            - { pkg: go.lsp.dev, desc: nothing below server knows LSP }
            - { pkg: github.com/modelcontextprotocol, desc: nothing below server knows MCP }
        handlers:
          files: ["**/handlers/**"]
          deny:
            - { pkg: stet/server, desc: imports run cmd -> server -> handlers -> guard }
            - { pkg: go.lsp.dev, desc: nothing below server knows LSP }
            - { pkg: github.com/modelcontextprotocol, desc: nothing below server knows MCP }
        server:
          files: ["**/server/**"]
          deny:
            - { pkg: stet/cmd, desc: imports run cmd -> server -> handlers -> guard }
  exclusions:
    presets: [std-error-handling]
    paths: [node_modules]
formatters:
  enable: [gofmt]
