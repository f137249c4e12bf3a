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
    - gochecknoinits
    - ineffassign
    - misspell
    - nolintlint
    - revive
    - staticcheck
    - unconvert
    - unused
    - usestdlibvars

  exclusions:
    presets: [std-error-handling]

  settings:
    nolintlint:
      require-explanation: true
      require-specific: true

    depguard:
      rules:
        everywhere:
          deny:
            - { pkg: github.com/gruntwork-io/, desc: this is an independent implementation }
            - { pkg: github.com/hashicorp/terraform/, desc: it forces old dependencies on programs that embed us }
        pure-evaluation:
          files: ["${base-path}/config/**", "${base-path}/internal/eval/**", "!$test"]
          deny:
            - { pkg: os/exec, desc: evaluation asks for this through an interface }
            - { pkg: github.com/aws/, desc: evaluation asks for this through an interface }
            - { pkg: cloud.google.com/, desc: evaluation asks for this through an interface }
            - { pkg: google.golang.org/api, desc: evaluation asks for this through an interface }
            - { pkg: github.com/getsops/, desc: evaluation asks for this through an interface }
            - { pkg: github.com/hashicorp/go-getter, desc: evaluation asks for this through an interface }

        # The layers of docs/architecture.md, lowest first. Each rule refuses one layer to those below it. Tests may import any.
        layer-leaves:
          files: ["!$test", &base0 "${base-path}/util/**", &base1 "${base-path}/internal/{version,testtools,fsread,guard,envlist,inode}/**"]
          deny:
            - { pkg: github.com/terragrunt/terragrunt/shell, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/hclfile, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/funcs, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/schema, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/tfargs, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/tfcode, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/tfstate, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/dag, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/filter, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/gitrepo, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/logfmt, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/prompt, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/report, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/diag, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/listing, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/pipeline, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/hclfmt, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/providerpatch, desc: it is in a higher layer }
        layer-config:
          files: ["!$test", &leaves0 "${base-path}/shell/**", &leaves1 "${base-path}/internal/{hclfile,funcs,schema,tfargs,tfcode,tfstate,dag,filter,gitrepo,logfmt,prompt,report,diag,listing,pipeline,hclfmt,providerpatch}/**", *base0, *base1]
          deny:
            - { pkg: github.com/terragrunt/terragrunt/config$, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/retry, desc: it is in a higher layer }
        layer-eval:
          files: ["!$test", &config0 "${base-path}/config/**", &config1 "${base-path}/internal/retry/**", *base0, *base1, *leaves0, *leaves1]
          deny:
            - { pkg: github.com/terragrunt/terragrunt/internal/eval, desc: it is in a higher layer }
        layer-services:
          files: ["!$test", &eval0 "${base-path}/internal/eval/**", *base0, *base1, *leaves0, *leaves1, *config0, *config1]
          deny:
            - { pkg: github.com/terragrunt/terragrunt/internal/source, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/workdir, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/discovery, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/cloud, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/backend, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/plans, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/preview, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/summary, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/render, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/scaffold, desc: it is in a higher layer }
        layer-remote:
          files: ["!$test", &services0 "${base-path}/internal/{source,workdir,discovery,cloud,backend,plans,preview,summary,render,scaffold}/**", *base0, *base1, *leaves0, *leaves1, *config0, *config1, *eval0]
          deny:
            - { pkg: github.com/terragrunt/terragrunt/remote, desc: it is in a higher layer }
        layer-unit:
          files: ["!$test", &remote0 "${base-path}/remote/**", *base0, *base1, *leaves0, *leaves1, *config0, *config1, *eval0, *services0]
          deny:
            - { pkg: github.com/terragrunt/terragrunt/internal/unit, desc: it is in a higher layer }
        layer-runs:
          files: ["!$test", &unit0 "${base-path}/internal/unit/**", *base0, *base1, *leaves0, *leaves1, *config0, *config1, *eval0, *services0, *remote0]
          deny:
            - { pkg: github.com/terragrunt/terragrunt/internal/stacks, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/estate, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/engine, desc: it is in a higher layer }
        layer-configstack:
          files: ["!$test", &runs0 "${base-path}/internal/{stacks,estate,engine}/**", *base0, *base1, *leaves0, *leaves1, *config0, *config1, *eval0, *services0, *remote0, *unit0]
          deny:
            - { pkg: github.com/terragrunt/terragrunt/configstack, desc: it is in a higher layer }
        layer-cli:
          files: ["!$test", &configstack0 "${base-path}/configstack/**", *base0, *base1, *leaves0, *leaves1, *config0, *config1, *eval0, *services0, *remote0, *unit0, *runs0]
          deny:
            - { pkg: github.com/terragrunt/terragrunt/cli, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/flags, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/invocation, desc: it is in a higher layer }
        layer-cmd:
          files: ["!$test", &cli0 "${base-path}/cli/**", &cli1 "${base-path}/internal/{flags,invocation}/**", *base0, *base1, *leaves0, *leaves1, *config0, *config1, *eval0, *services0, *remote0, *unit0, *runs0, *configstack0]
          deny:
            - { pkg: github.com/terragrunt/terragrunt/cmd, desc: it is in a higher layer }
