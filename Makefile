MODULE := github.com/terragrunt/terragrunt
VERSION ?= $(patsubst v%,%,$(shell git describe --tags --always --dirty 2>/dev/null || echo dev))
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64

# The tags leave out gRPC storage and the man page generator. Every go command here gets the same tags and cgo setting,
# so that they share one build cache.
TAGS := disable_grpc_modules,urfave_cli_no_docs
export GOFLAGS := $(filter-out -tags=%,$(shell go env GOFLAGS)) -tags=$(TAGS)
export CGO_ENABLED := 0
LDFLAGS = -s -w -X $(MODULE)/internal/base/version.build=$(VERSION)

# The packages whose goroutines share caches or streams.
RACE_PACKAGES ?= ./util ./shell ./internal/base/dag ./internal/base/hclfile ./internal/ui/log \
	./internal/lang/eval ./internal/module/source ./internal/tf/provider/... ./internal/unit/... ./internal/run/... ./configstack

# The packages that other programs may import, and their API in the last release.
PUBLIC_PACKAGES := cli cmd config configstack remote shell util
RELEASED_API := scripts/apicheck/released.zip

WITH_TOOLS := scripts/with-tools
DEMO := $(WITH_TOOLS) bin/terragrunt run --all --working-dir examples/classic/live --non-interactive --brief

.PHONY: build test lint check-api store-api bin/apicheck demo bench dist clean
.NOTPARALLEL:

build:
	go build -ldflags='$(LDFLAGS)' -o bin/terragrunt .

test: build tools-test
	TERRAGRUNT_TEST_BINARY="$(CURDIR)/bin/terragrunt" $(WITH_TOOLS) go test -vet=off -timeout 20m ./...
	@if command -v "$$(go env CC)" >/dev/null || [ -n "$$CI" ]; then \
		set -x; CGO_ENABLED=1 $(WITH_TOOLS) go test -vet=off -race $(RACE_PACKAGES); \
	else \
		echo "no C compiler is on PATH, so these cannot run: the tests under the race detector" >&2; \
	fi

# golangci-lint remembers findings by the code's content, with the paths of the checkout that it first saw. Those of another
# checkout would miss the exclusions by path in .golangci.yml, so each checkout has a cache of its own.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/lint-cache
lint: tools-lint check-api
	@unformatted=$$(gofmt -l $$(git ls-files --cached --others --exclude-standard '*.go')); \
		[ -z "$$unformatted" ] || { echo "run gofmt -w on:" $$unformatted >&2; exit 1; }
	go vet ./...
	go vet -C test/provider ./...
	scripts/vet-systems darwin windows
	$(WITH_TOOLS) golangci-lint run

check-api: bin/apicheck
	bin/apicheck $(RELEASED_API)

store-api: bin/apicheck
	bin/apicheck $(RELEASED_API) $(addprefix $(MODULE)/,$(PUBLIC_PACKAGES))

bin/apicheck:
	go build -C scripts/apicheck -o "$(CURDIR)/$@"

# The variable overrides the network's input, so that there is a change to plan and no file is edited.
demo: build tools-demo
	$(DEMO) -- apply
	TF_VAR_cidr=10.1.0.0/16 $(DEMO) --propagate -- plan

# REFERENCE is another terragrunt binary to time beside ours. BENCH holds arguments, such as '--runs 5 discover'.
bench: build tools-bench
	$(WITH_TOOLS) python3 -B test/bench --bin bin/terragrunt $(if $(REFERENCE),--reference "$(REFERENCE)") $(BENCH)

# SHA256SUMS arrives last, so a dist/ that has it is complete.
dist: tools-dist
	rm -rf dist
	mkdir dist
	scripts/notices $(PLATFORMS) >dist/THIRD_PARTY_NOTICES.txt
	sed 's/\[TARGETS\]/[$(foreach platform,$(PLATFORMS),$(subst /,_,$(platform)),)]/' .goreleaser.yaml | \
		VERSION='$(VERSION)' LDFLAGS='$(LDFLAGS)' GOMODCACHE="$$(go env GOMODCACHE)" \
		$(WITH_TOOLS) goreleaser release --config - --snapshot --clean --parallelism 1
	mv bin/goreleaser/terragrunt_* bin/goreleaser/SHA256SUMS dist

# .tools/ stays, since it is slow to fill.
clean:
	rm -rf bin dist
	git clean -dfqX examples

tools-%:
	@scripts/install-tools $*
