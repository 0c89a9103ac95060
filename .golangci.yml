version: "2"

run:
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
    - forbidigo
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
    forbidigo:
      forbid:
        - pattern: ^logrus\.(StandardLogger|AddHook|With\w+|(Debug|Info|Warn|Error)f?)$
          msg: use the log that you were given, so that each rig keeps its own events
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

    # Imports run one way, in the order of these rules. Each lists all of the project that its packages may use.
    # Tests may also use what they test against.
    depguard:
      rules:
        command: &rule
          list-mode: lax
          deny: [{ pkg: adit/, desc: "see the order in docs/developers/architecture.md" }]
          files: ["**/cmd/adit/*.go", "!$test"]
          allow: [adit/host$, adit/host/config$]
        host:
          <<: *rule
          files: ["**/host/*.go", "!$test"]
          allow: [adit/host/, adit/internal/wholefile$]
        checkup:
          <<: *rule
          files: ["**/host/internal/checkup/*.go", "!$test"]
          allow: [adit/host/internal/bench$, adit/host/internal/tune$, adit/host/internal/report$, adit/host/internal/console$,
            adit/host/internal/device$, adit/host/internal/knobs$, adit/host/internal/worker$, adit/host/internal/doctor$,
            adit/host/config$, adit/host/internal/algo$, adit/host/internal/search$, adit/cl$, adit/internal/wholefile$]
        miner:
          <<: *rule
          files: ["**/host/internal/miner/*.go", "!$test"]
          allow: [adit/host/internal/tune$, adit/host/internal/console$, adit/host/internal/api$, adit/host/internal/control$, adit/host/internal/rig$,
            adit/host/internal/demopool$, adit/host/internal/device$, adit/host/internal/knobs$, adit/host/internal/worker$,
            adit/host/internal/stratum$, adit/host/internal/solo$, adit/host/internal/failover$, adit/host/config$,
            adit/host/internal/algo$, adit/host/internal/search$, adit/host/internal/work$]
        tasks:
          <<: *rule
          files: ["**/host/internal/{bench,tune,lines,output}/*.go", "!$test"]
          allow: [adit/host/internal/report$, adit/host/internal/console$, adit/host/internal/rig$, adit/host/internal/device$,
            adit/host/internal/knobs$, adit/host/internal/worker$, adit/host/config$, adit/host/internal/search$, adit/host/internal/meter$,
            adit/host/internal/work$, adit/cl$, adit/internal/wholefile$]
        report:
          <<: *rule
          files: ["**/host/internal/report/*.go", "!$test"]
          allow: [adit/host/internal/console$, adit/host/internal/work$, adit/internal/wholefile$]
        views:
          <<: *rule
          files: ["**/host/internal/{console,api}/*.go", "!$test"]
          allow: [adit/host/internal/rig$, adit/host/internal/sensor$, adit/host/internal/work$]
        rig:
          <<: *rule
          files: ["**/host/internal/rig/*.go", "!$test"]
          allow: [adit/host/internal/device$, adit/host/internal/worker$, adit/host/internal/search$, adit/host/internal/sensor$,
            adit/host/internal/meter$, adit/host/internal/work$, adit/host/config$]
        control:
          <<: *rule
          files: ["**/host/internal/control/*.go", "!$test"]
          allow: [adit/host/config$]
        device:
          <<: *rule
          files: ["**/host/internal/device/*.go", "!$test"]
          allow: [adit/host/internal/knobs$, adit/host/internal/worker$, adit/host/internal/doctor$, adit/host/config$,
            adit/host/internal/algo$, adit/host/internal/search$, adit/host/internal/sensor$, adit/host/internal/power$,
            adit/host/internal/work$, adit/cl$]
        knobs:
          <<: *rule
          files: ["**/host/internal/knobs/*.go", "!$test"]
          allow: [adit/host/config$, adit/host/internal/search$, adit/configs$, adit/cl$, adit/internal/wholefile$]
        users-of-algorithms:
          <<: *rule
          files: ["**/{host/config,host/internal/worker,host/internal/demopool,host/internal/proxy}/*.go", "!$test"]
          allow: [adit/host/internal/algo$, adit/host/internal/search$, adit/host/internal/work$, adit/cl$, adit/internal/sample$,
            adit/host/internal/reexec$, adit/internal/wholefile$]
        sources:
          <<: *rule
          files: ["**/host/internal/{stratum,solo,failover}/*.go", "!$test"]
          allow: [adit/host/internal/work$, adit/host/internal/hash/groestl$, adit/internal/wholefile$]
        algo:
          <<: *rule
          files: ["**/host/internal/algo/*.go", "!$test"]
          allow: [adit/host/internal/algo/, adit/host/internal/search$, adit/host/internal/work$]
        families:
          <<: *rule
          files: ["**/host/internal/algo/*/*.go", "!$test"]
          allow: [adit/host/internal/search$, adit/host/internal/hash/, adit/host/internal/work$, adit/cl$, adit/internal/wholefile$]
        search:
          <<: *rule
          files: ["**/host/internal/search/*.go", "!$test"]
          allow: [adit/configs$, adit/kernels$, adit/host/internal/work$, adit/cl$]
        users-of-cl:
          <<: *rule
          files: ["**/{host/internal/doctor,internal/sample}/*.go", "!$test"]
          allow: [adit/cl$]
        for-tests:
          <<: *rule
          files: ["**/{internal/testenv,host/internal/search/searchtest}/*.go", "!$test"]
          allow: [adit/host/internal/search$, adit/host/internal/work$, adit/cl$, adit/internal/testenv$, adit/internal/sample$,
            adit/internal/wholefile$]
        leaves: # all that no rule above names, so a new package needs a rule before it can import any other
          <<: *rule
          files:
            - $all
            - "!$test"
            - "!**/{cmd/adit,host/config,internal/sample,internal/testenv,host}/*.go"
            - "!**/host/internal/{checkup,miner,bench,tune,lines,output,report,console,api,control,rig,device,knobs,worker,demopool,proxy,stratum,solo,failover,algo,algo/*,search,doctor,search/searchtest}/*.go"
          allow: [adit/host/internal/reexec$, adit/internal/wholefile$, adit/internal/dynlib$]

  exclusions:
    generated: strict
    rules:
      - path: _test\.go
        linters: [gocognit]
