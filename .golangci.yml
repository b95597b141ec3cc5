version: "2"
linters:
  default: standard
  enable:
    - errorlint
    - gocritic
    - nilerr
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  exclusions:
    generated: strict
formatters:
  enable:
    - gofmt
