version: "2"

linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - gocritic
    - gocyclo
    - intrange
    - lll
    - misspell
    - nolintlint
    - predeclared
    - revive
    - unconvert
    - usetesting
    - wastedassign
  settings:
    errcheck:
      # A failed write to the terminal has nowhere to be reported.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    gocyclo:
      min-complexity: 20
    lll:
      line-length: 120
      tab-width: 4
    nolintlint:
      require-explanation: true
      require-specific: true
    # Channels, go statements and map iteration are syntax, which
    # runtime/seam/rules_test.go forbids.
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^(time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker)|runtime\.Gosched|context\.(AfterFunc|With(Cancel|Timeout|Deadline).*|Context\.(Done|Err)))$
          msg: the runtime reaches time and cancellation through the seam
    # layout_test.go has the rules between folders.
    depguard:
      rules:
        runtime:
          list-mode: strict
          files: ["**/runtime/**", "!**/runtime/seam/**", "!$test"]
          allow:
            - $gostd
            - github.com/lockstep/lockstep/runtime
            - github.com/lockstep/lockstep/internal/perfetto
          deny:
            - {pkg: sync, desc: use runtime/seam/sync and runtime/seam/atomic}
        model:
          list-mode: strict
          files: ["**/model/**", "!$test"]
          allow: [$gostd, github.com/lockstep/lockstep/model]
  exclusions:
    rules:
      # Elsewhere, long lines are wrapped as their code changes.
      - linters: [lll]
        path-except: ^(cmd|internal|properties/sim)/
      - linters: [lll]
        path: _test\.go$
      - linters: [forbidigo]
        path-except: ^runtime/
      - linters: [forbidigo]
        path: ^runtime/seam/|_test\.go$

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt]
