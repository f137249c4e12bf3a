version: "2"

run:
  tests: true

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  # go vet is not here because `make lint` runs it by itself.
  default: none
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errcheck
    - errorlint
    - forbidigo
    - gochecknoinits
    - ineffassign
    - lll
    - misspell
    - nolintlint
    - revive
    - staticcheck
    - unconvert
    - unused
    - usestdlibvars

  exclusions:
    presets: [std-error-handling]
    rules:
      - { linters: [forbidigo], path: ^internal/unit/ }

  settings:
    lll:
      line-length: 120

    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^(load\.(Unit|Ready)|outputs\.Reader)\.Session$
          msg: only a unit's own stages reach its session; take what you read as an argument

    nolintlint:
      require-explanation: true
      require-specific: true

    depguard:
      rules:
        everywhere:
          deny:
            - { pkg: github.com/gruntwork-io/, desc: this is an independent implementation }
            - { pkg: github.com/hashicorp/terraform/, desc: it forces old dependencies on programs that embed us }
        one-process-starter:
          files:
            - "!$test"
            - "!${base-path}/{shell,test,internal/base/watchdog}/**"
            - "!${base-path}/internal/**/{testtools,emulator,planstest}/**"
          deny:
            - { pkg: os/exec, desc: start programs with shell.Runner or proc.Output }
        pure-evaluation:
          files: ["${base-path}/config/**", "${base-path}/internal/lang/eval/**", "!$test"]
          deny:
            - { pkg: github.com/terragrunt/terragrunt/shell, desc: evaluation asks for this through an interface }
            - { pkg: github.com/aws/, desc: evaluation asks for this through an interface }
            - { pkg: cloud.google.com/, desc: evaluation asks for this through an interface }
            - { pkg: google.golang.org/api, desc: evaluation asks for this through an interface }
            - { pkg: github.com/getsops/, desc: evaluation asks for this through an interface }
            - { pkg: github.com/hashicorp/go-getter, desc: evaluation asks for this through an interface }

        # The groups of docs/architecture.md, lowest first. Each rule refuses one group, and the top-level packages that
        # belong to it, to the groups below it. Tests may import any.
        below-lang:
          files:
            - "!$test"
            - "${base-path}/internal/base/**"
            - "${base-path}/{util,shell}/**"
          deny:
            - { pkg: github.com/terragrunt/terragrunt/internal/lang, desc: it is in a higher group }
            - { pkg: github.com/terragrunt/terragrunt/config$, desc: it is in a higher group }
        below-tf:
          files:
            - "!$test"
            - "${base-path}/internal/{base,lang}/**"
            - "${base-path}/{util,shell,config}/**"
          deny:
            - { pkg: github.com/terragrunt/terragrunt/internal/tf, desc: it is in a higher group }
        below-ui:
          files:
            - "!$test"
            - "${base-path}/internal/{base,lang,tf}/**"
            - "${base-path}/{util,shell,config}/**"
          deny:
            - { pkg: github.com/terragrunt/terragrunt/internal/ui, desc: it is in a higher group }
        below-cloud:
          files:
            - "!$test"
            - "${base-path}/internal/{base,lang,tf,ui}/**"
            - "${base-path}/{util,shell,config}/**"
          deny:
            - { pkg: github.com/terragrunt/terragrunt/internal/cloud, desc: it is in a higher group }
            - { pkg: github.com/terragrunt/terragrunt/remote$, desc: it is in a higher group }
        below-module:
          files:
            - "!$test"
            - "${base-path}/internal/{base,lang,tf,ui,cloud}/**"
            - "${base-path}/{util,shell,config,remote}/**"
          deny:
            - { pkg: github.com/terragrunt/terragrunt/internal/module, desc: it is in a higher group }
        below-unit:
          files:
            - "!$test"
            - "${base-path}/internal/{base,lang,tf,ui,cloud,module}/**"
            - "${base-path}/{util,shell,config,remote}/**"
          deny:
            - { pkg: github.com/terragrunt/terragrunt/internal/unit, desc: it is in a higher group }
        below-stack:
          files:
            - "!$test"
            - "${base-path}/internal/{base,lang,tf,ui,cloud,module,unit}/**"
            - "${base-path}/{util,shell,config,remote}/**"
          deny:
            - { pkg: github.com/terragrunt/terragrunt/internal/stack, desc: it is in a higher group }
        below-run:
          files:
            - "!$test"
            - "${base-path}/internal/{base,lang,tf,ui,cloud,module,unit,stack}/**"
            - "${base-path}/{util,shell,config,remote}/**"
          deny:
            - { pkg: github.com/terragrunt/terragrunt/internal/run, desc: it is in a higher group }
            - { pkg: github.com/terragrunt/terragrunt/configstack$, desc: it is in a higher group }
        below-tools:
          files:
            - "!$test"
            - "${base-path}/internal/{base,lang,tf,ui,cloud,module,unit,stack,run}/**"
            - "${base-path}/{util,shell,config,remote,configstack}/**"
          deny:
            - { pkg: github.com/terragrunt/terragrunt/internal/tools, desc: it is in a higher group }
        below-invocation:
          files:
            - "!$test"
            - "${base-path}/internal/{base,lang,tf,ui,cloud,module,unit,stack,run,tools}/**"
            - "${base-path}/{util,shell,config,remote,configstack}/**"
          deny:
            - { pkg: github.com/terragrunt/terragrunt/internal/invocation, desc: it is in a higher group }
            - { pkg: github.com/terragrunt/terragrunt/cli$, desc: it is in a higher group }
            - { pkg: github.com/terragrunt/terragrunt/cmd$, desc: it is in a higher group }
