# Needs Go, Node 20 or 22, and make. Other tools are installed into .tools/ on first use.

VERSION   ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64
# The environment that synth and deploy work on: config/environments/$(ENV).yaml.
ENV = dev
# Further flags for cdktf deploy, such as DEPLOYFLAGS=--skip-provider-lock with a provider mirror.
DEPLOYFLAGS =
# Further flags for go test, such as TESTFLAGS='-v -run TestStory'.
TESTFLAGS =
# For how long make soak starts new histories, and what applies in them: standpat or terraform.
SOAK   = 30m
RUNNER = standpat
# The seed of the property tests. With 0 each run draws another.
export RAPID_SEED ?= 1
export RAPID_NOFAILFILE ?= true

BIN     := $(CURDIR)/.tools/bin
INSTALL := scripts/install-tools.sh
LDFLAGS  = -X github.com/standpat/standpat/internal/cli.version=$(VERSION)
TERRAFORM = $(shell command -v terraform || command -v tofu || echo "$(BIN)/tofu")
# Every test program that links CDKTF unpacks jsii into TMPDIR, and leaves it there.
UNIT = tmp=$$(mktemp -d) && trap 'rm -rf "$$tmp"' EXIT && TMPDIR=$$tmp go test
# Scenarios run a program that the test cache knows nothing of, and spend much of their time in providers' fixed pauses.
SCENARIOS = go -C test test -count=1 -parallel 6 -timeout 60m

.PHONY: help build tools sandbox-tools synth deploy test test-short test-race test-extended test-all test-tofu test-neutron real-neutron-scenarios soak lint apidiff demo sandbox bench dist clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-14s %s\n", $$1, $$2 }' Makefile

build: ## Build bin/standpat
	go build -ldflags '$(LDFLAGS)' -o bin/standpat .

tools: ## Install every pinned tool into .tools/
	@$(INSTALL)

sandbox-tools:
	@$(INSTALL) cdktf providers

synth: build ## Write the stacks of ENV to cdktf.out/
	bin/standpat synth --env $(ENV)

deploy: build ## Deploy ENV to your real clouds with cdktf deploy, under the guard
	@$(INSTALL) cdktf terraform
	STANDPAT_ENV=$(ENV) STANDPAT_TERRAFORM='$(TERRAFORM)' TERRAFORM_BINARY_NAME='$(CURDIR)/bin/standpat' \
		'$(BIN)/cdktf' deploy '*' $(DEPLOYFLAGS)

demo: sandbox-tools ## Deploy, edit and redeploy on simulated clouds
	@go -C test run ./demo

sandbox: sandbox-tools ## Open a shell on simulated clouds
	@go -C test run ./shell

test-short: ## Run the unit tests
	$(UNIT) -short $(TESTFLAGS) ./...
	$(SCENARIOS) -short $(TESTFLAGS) ./...

test-race: ## Run the unit tests with the race detector
	$(UNIT) -short -race $(TESTFLAGS) ./...

test: sandbox-tools ## Run the unit tests and the scenarios
	@$(INSTALL) actionlint postgres minio
	$(UNIT) $(TESTFLAGS) ./...
	$(SCENARIOS) $(TESTFLAGS) ./...

test-extended: sandbox-tools ## Run the further scenarios that CI has time for
	STANDPAT_TEST_TIER=extended $(SCENARIOS) $(TESTFLAGS) ./...

test-all: ## Run make test with the extended and the long scenarios
	STANDPAT_TEST_TIER=all $(MAKE) test

test-tofu: sandbox-tools ## Run the scenarios on OpenTofu
	@$(INSTALL) tofu
	STANDPAT_TEST_TERRAFORM=tofu $(SCENARIOS) $(TESTFLAGS) ./...

# The script's 75 means that this machine cannot get Neutron's packages, which is no fault of the code.
test-neutron: sandbox-tools ## Run the policy scenarios on real Neutron (Debian only), with real packets (as root)
	@scripts/install-neutron.sh .tools/neutron; case $$? in \
		0) $(MAKE) --no-print-directory real-neutron-scenarios ;; \
		75) printf '\n*** SKIPPED: nothing ran on real Neutron, for the reason above. ***\n\n' >&2 ;; \
		*) exit 1 ;; \
	esac

# Root in a container may lack the right to make namespaces, so it is the right that is asked about.
real-neutron-scenarios: export STANDPAT_TEST_NEUTRON = $(shell unshare --net --mount true 2>/dev/null && echo packets || echo real)
real-neutron-scenarios: export STANDPAT_TEST_TIER = all
real-neutron-scenarios:
	$(SCENARIOS) ./sandbox/neutron
	$(SCENARIOS) -run '^Test(Adopt)?Policy' $(TESTFLAGS) ./e2e
	@[ $$STANDPAT_TEST_NEUTRON = packets ] || \
		printf '\n*** SKIPPED: no real packet was sent, because making network namespaces needs root. ***\n\n' >&2

soak: sandbox-tools ## Play random histories for the time SOAK
	go -C test test -count=1 -timeout 0 ./history -v -run TestSoak -soak $(SOAK) -runner $(RUNNER) $(TESTFLAGS)

lint: ## Run gofmt, go vet and golangci-lint on both modules
	@$(INSTALL) golangci-lint
	@files=$$(gofmt -l *.go $$(ls -d */ | grep -v '^cdktf.out/')) && [ -z "$$files" ] || { echo "gofmt would change: $$files"; exit 1; }
	go vet ./...
	go -C test vet ./...
	'$(BIN)/golangci-lint' run --allow-serial-runners
	cd test && '$(BIN)/golangci-lint' run --allow-serial-runners

# Add a release with: GOFLAGS=-trimpath apidiff -m -w testdata/api/RELEASE.export MODULE
# and a file RELEASE.harmless, for the lines of apidiff's report that break nobody.
apidiff: ## Check that the Go API of each release still compiles
	@$(INSTALL) apidiff
	@set -e; for release in testdata/api/*.export; do \
		broken=$$('$(BIN)/apidiff' -m -incompatible $$release $$(go list -m) 2>&1) || { echo "$$broken"; exit 1; }; \
		! echo "$$broken" | grep -vxF -f $${release%.export}.harmless | grep -v -e '^Ignoring internal package' -e '^$$' || { echo "These changes break users of $$release."; exit 1; }; \
	done

bench: sandbox-tools ## Run the benchmarks
	@$(INSTALL) bindings
	go -C test test -run '^$$' -bench . -timeout 90m $(TESTFLAGS) ./bench/...

dist: ## Build an archive in dist/ for each of PLATFORMS
	rm -rf dist
	@set -e; for platform in $(PLATFORMS); do \
		name=standpat-$(VERSION)-$$platform; \
		echo dist/$$name.tar.gz; \
		CGO_ENABLED=0 GOOS=$${platform%-*} GOARCH=$${platform#*-} \
			go build -trimpath -ldflags '-s -w $(LDFLAGS)' -o dist/$$name/standpat .; \
		cp LICENSE README.md dist/$$name; \
		tar -czf dist/$$name.tar.gz -C dist $$name; \
		rm -r dist/$$name; \
	done
	cd dist && { sha256sum *.tar.gz 2>/dev/null || shasum -a 256 *.tar.gz; } >SHA256SUMS

clean: ## Remove what was built; keep state/ and .tools/
	rm -rf bin dist cdktf.out
