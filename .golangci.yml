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

        # The layers, lowest first: a package imports only its own layer and lower ones. Each rule refuses one layer to
        # the layers below it. Tests may import any layer.
        layer-2-leaves:
          files:
            - "!$test"
            - "${base-path}/util/**"
            - "${base-path}/internal/{version,testtools}/**"
          deny:
            - { pkg: github.com/terragrunt/terragrunt/shell, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/hclfile, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/funcs, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/dag, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/filter, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/logfmt, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/prompt, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/report, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/diag, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/tfargs, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/tfcode, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/gitrepo, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/listing, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/pipeline, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/hclfmt, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/providerpatch, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/schema, desc: it is in a higher layer }
        layer-3-config:
          files:
            - "!$test"
            - "${base-path}/{util,shell}/**"
            - "${base-path}/internal/{version,testtools,hclfile,funcs,dag,filter,logfmt,prompt,report,diag,tfargs,tfcode,gitrepo,listing,pipeline,hclfmt,providerpatch,schema}/**"
          deny:
            - { pkg: github.com/terragrunt/terragrunt/config$, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/retry, desc: it is in a higher layer }
        layer-4-eval:
          files:
            - "!$test"
            - "${base-path}/{util,shell,config}/**"
            - "${base-path}/internal/{version,testtools,hclfile,funcs,dag,filter,logfmt,prompt,report,diag,tfargs,tfcode,gitrepo,listing,pipeline,hclfmt,providerpatch,schema,retry}/**"
          deny:
            - { pkg: github.com/terragrunt/terragrunt/internal/eval, desc: it is in a higher layer }
        layer-5-services:
          files:
            - "!$test"
            - "${base-path}/{util,shell,config}/**"
            - "${base-path}/internal/{version,testtools,hclfile,funcs,dag,filter,logfmt,prompt,report,diag,tfargs,tfcode,gitrepo,listing,pipeline,hclfmt,providerpatch,schema,retry,eval}/**"
          deny:
            - { pkg: github.com/terragrunt/terragrunt/internal/source, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/workdir, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/cloud, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/backend, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/plans, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/preview, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/summary, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/scaffold, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/render, desc: it is in a higher layer }
        layer-6-remote:
          files:
            - "!$test"
            - "${base-path}/{util,shell,config}/**"
            - "${base-path}/internal/{version,testtools,hclfile,funcs,dag,filter,logfmt,prompt,report,diag,tfargs,tfcode,gitrepo,listing,pipeline,hclfmt,providerpatch,schema,retry,eval,source,workdir,cloud,backend,plans,preview,summary,scaffold,render}/**"
          deny:
            - { pkg: github.com/terragrunt/terragrunt/remote, desc: it is in a higher layer }
        layer-7-unit:
          files:
            - "!$test"
            - "${base-path}/{util,shell,config,remote}/**"
            - "${base-path}/internal/{version,testtools,hclfile,funcs,dag,filter,logfmt,prompt,report,diag,tfargs,tfcode,gitrepo,listing,pipeline,hclfmt,providerpatch,schema,retry,eval,source,workdir,cloud,backend,plans,preview,summary,scaffold,render}/**"
          deny:
            - { pkg: github.com/terragrunt/terragrunt/internal/unit, desc: it is in a higher layer }
        layer-8-stacks:
          files:
            - "!$test"
            - "${base-path}/{util,shell,config,remote}/**"
            - "${base-path}/internal/{version,testtools,hclfile,funcs,dag,filter,logfmt,prompt,report,diag,tfargs,tfcode,gitrepo,listing,pipeline,hclfmt,providerpatch,schema,retry,eval,source,workdir,cloud,backend,plans,preview,summary,scaffold,render,unit}/**"
          deny:
            - { pkg: github.com/terragrunt/terragrunt/internal/stacks, desc: it is in a higher layer }
        layer-9-engine:
          files:
            - "!$test"
            - "${base-path}/{util,shell,config,remote}/**"
            - "${base-path}/internal/{version,testtools,hclfile,funcs,dag,filter,logfmt,prompt,report,diag,tfargs,tfcode,gitrepo,listing,pipeline,hclfmt,providerpatch,schema,retry,eval,source,workdir,cloud,backend,plans,preview,summary,scaffold,render,unit,stacks}/**"
          deny:
            - { pkg: github.com/terragrunt/terragrunt/internal/engine, desc: it is in a higher layer }
        layer-10-configstack:
          files:
            - "!$test"
            - "${base-path}/{util,shell,config,remote}/**"
            - "${base-path}/internal/{version,testtools,hclfile,funcs,dag,filter,logfmt,prompt,report,diag,tfargs,tfcode,gitrepo,listing,pipeline,hclfmt,providerpatch,schema,retry,eval,source,workdir,cloud,backend,plans,preview,summary,scaffold,render,unit,stacks,engine}/**"
          deny:
            - { pkg: github.com/terragrunt/terragrunt/configstack, desc: it is in a higher layer }
        layer-11-cli:
          files:
            - "!$test"
            - "${base-path}/{util,shell,config,remote,configstack}/**"
            - "${base-path}/internal/{version,testtools,hclfile,funcs,dag,filter,logfmt,prompt,report,diag,tfargs,tfcode,gitrepo,listing,pipeline,hclfmt,providerpatch,schema,retry,eval,source,workdir,cloud,backend,plans,preview,summary,scaffold,render,unit,stacks,engine}/**"
          deny:
            - { pkg: github.com/terragrunt/terragrunt/internal/flags, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/internal/invocation, desc: it is in a higher layer }
            - { pkg: github.com/terragrunt/terragrunt/cli, desc: it is in a higher layer }
        layer-12-cmd:
          files:
            - "!$test"
            - "${base-path}/{util,shell,config,remote,configstack,cli}/**"
            - "${base-path}/internal/{version,testtools,hclfile,funcs,dag,filter,logfmt,prompt,report,diag,tfargs,tfcode,gitrepo,listing,pipeline,hclfmt,providerpatch,schema,retry,eval,source,workdir,cloud,backend,plans,preview,summary,scaffold,render,unit,stacks,engine,flags,invocation}/**"
          deny:
            - { pkg: github.com/terragrunt/terragrunt/cmd, desc: it is in a higher layer }
