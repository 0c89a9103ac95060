version: "2"

run:
  timeout: 15m
  allow-parallel-runners: true

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [adit]

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocognit
    - gocritic
    - godox
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - predeclared
    - revive
    - unconvert
    - usestdlibvars
    - usetesting
    - wastedassign

  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      enable-default-rules: true
      rules:
        - name: file-length-limit
          arguments: [{ max: 450 }]
    staticcheck:
      # Errors may begin with a name, such as OpenCL. revive holds the package comments.
      checks: [all, -ST1000, -ST1005, -QF1001, -QF1008]

    # Imports run one way: each rule lists all of the project that its packages may use.
    # Tests may also use what they test against.
    depguard:
      rules:
        command:
          list-mode: lax
          files: ["**/cmd/adit/*.go", "!$test"]
          deny: [{ pkg: adit/, desc: "the command speaks to host and its config" }]
          allow: [adit/host$, adit/host/config, adit/configs, adit/internal/wholefile]
        host:
          files: ["**/host/*.go", "!$test"]
          deny: [{ pkg: adit/cmd, desc: "nothing imports the command" }, { pkg: adit/internal/testenv, desc: "only for tests" }]
        views:
          list-mode: lax
          files: ["**/host/internal/console/*.go", "**/host/internal/api/*.go", "!$test"]
          deny: [{ pkg: adit/, desc: "the console and the API only read the rig's snapshot" }]
          allow: [adit/host/internal/rig, adit/host/internal/sensor, adit/host/internal/work$]
        rig:
          list-mode: lax
          files: ["**/host/internal/rig/*.go", "!$test"]
          deny: [{ pkg: adit/, desc: "the rig reaches devices through workers, and pools through work.Source" }]
          allow: [adit/host/internal/worker, adit/host/internal/algo, adit/host/internal/sensor, adit/host/internal/work$]
        config-and-demopool:
          list-mode: lax
          files: ["**/host/config/*.go", "**/host/internal/demopool/*.go", "!$test"]
          deny: [{ pkg: adit/, desc: "the config and the demo pool stand beside the rig, not above it" }]
          allow:
            - adit/host/internal/stratum
            - adit/host/internal/solo
            - adit/host/internal/algo
            - adit/host/internal/work$
            - adit/host/internal/hash/
            - adit/configs
            - adit/internal/wholefile
        tune:
          list-mode: lax
          files: ["**/host/internal/tune/*.go", "!$test"]
          deny: [{ pkg: adit/, desc: "the tuner reaches a device through workers" }]
          allow: [adit/host/internal/worker, adit/host/internal/algo, adit/host/internal/work$, adit/cl, adit/internal/wholefile]
        report:
          list-mode: lax
          files: ["**/host/internal/report/*.go", "!$test"]
          deny: [{ pkg: adit/, desc: "a report knows the benchmark file, and the console's way with tables and rates" }]
          allow: [adit/host/internal/console, adit/host/internal/work$, adit/internal/wholefile]
        worker:
          list-mode: lax
          files: ["**/host/internal/worker/*.go", "!$test"]
          deny: [{ pkg: adit/, desc: "a worker knows one device and one algorithm" }]
          allow: [adit/host/internal/algo, adit/host/internal/work$, adit/cl, adit/kernels]
        sources:
          list-mode: lax
          files: ["**/host/internal/stratum/*.go", "**/host/internal/solo/*.go", "**/host/internal/failover/*.go", "!$test"]
          deny: [{ pkg: adit/, desc: "a source knows only work, which carries an algorithm's protocol facts" }]
          allow: [adit/host/internal/work$, adit/host/internal/hash/groestl, adit/internal/wholefile]
        algo:
          list-mode: lax
          files: ["**/host/internal/algo/*.go", "!$test"]
          deny: [{ pkg: adit/, desc: "an algorithm knows its kernels, their Go twins, and work" }]
          allow: [adit/host/internal/work$, adit/host/internal/hash/, adit/cl, adit/kernels, adit/configs, adit/internal/wholefile]
        doctor-and-configs:
          list-mode: lax
          files: ["**/host/internal/doctor/*.go", "**/configs/*.go", "!$test"]
          deny: [{ pkg: adit/, desc: "these are told what OpenCL lists" }]
          allow: [adit/cl]
        testenv:
          list-mode: lax
          files: ["**/internal/testenv/*.go", "!$test"]
          deny: [{ pkg: adit/, desc: "every package's tests use it" }]
          allow: [adit/cl, adit/internal/wholefile]
        leaves: # all that no rule above names, so a new package needs a rule before it can import any other
          list-mode: lax
          files:
            - $all
            - "!$test"
            - "!**/{cmd/adit,configs,host,host/config,internal/testenv}/*.go"
            - "!**/host/internal/{console,api,rig,demopool,tune,report,worker,stratum,solo,failover,algo,doctor}/*.go"
          deny: [{ pkg: adit/, desc: "this package imports nothing of the project" }]
          allow: [adit/internal/wholefile]

  exclusions:
    generated: strict
    rules:
      - path: _test\.go
        linters: [gocognit]
