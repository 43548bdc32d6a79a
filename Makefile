SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DEFAULT_GOAL := help
MAKEFLAGS += --no-print-directory

VERSION ?= 0.3.0
LDFLAGS = -X github.com/conclusionxforce/quay-config-operator/internal/version.Version=$(VERSION)

# The kubectl that install, deploy and their opposites aim at your current context.
KUBECTL ?= kubectl

include hack/tools.mk
include hack/compat.mk

##@ Try it

.PHONY: help
help: ## List the targets
	@awk -F ':.*## ' '/^##@ / {print "\n" substr($$0, 5)} /^[a-z-]+:.*## / {printf "  %-18s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

.PHONY: demo
demo: control-plane ## Show the operator at work on a local control plane; KEEP=1 leaves it up
	@echo "Compiling the demo (a few minutes the first time)"
	@go build -o bin/demo ./test/demo
	@exec bin/demo $(if $(filter-out 0 false no,$(KEEP)),--keep)

##@ Generate

.PHONY: generate
generate: $(CONTROLLER_GEN) ## Write the DeepCopy methods
	$(CONTROLLER_GEN) object paths=./api/...

.PHONY: manifests
manifests: $(CONTROLLER_GEN) ## Write the CRDs, the JSON schemas for editors, and the manager's role
	$(CONTROLLER_GEN) crd paths=./api/... output:crd:artifacts:config=config/crd/bases
	go run ./hack/schemas schemas config/crd/bases/*.yaml
	$(CONTROLLER_GEN) rbac:roleName=manager-role paths=./internal/... output:rbac:artifacts:config=config/rbac

.PHONY: api-docs
api-docs: $(CRD_REF_DOCS) ## Write docs/api.md
	@mkdir -p docs
	$(CRD_REF_DOCS) --log-level=error --config=hack/api-docs.yaml --templates-dir=hack/api-docs --source-path=api --renderer=markdown --output-path=docs/api.md

.PHONY: generated
generated: ## Write everything that is generated
	@$(MAKE) generate
	@$(MAKE) manifests api-docs
	@$(MAKE) release-generated

.PHONY: verify-generated
verify-generated: ## Fail if a generated file is stale or not in git
	@hack/verify-generated.sh $(MAKE) generated

##@ Check

.PHONY: lint
lint: $(GOLANGCI_LINT) ## Run golangci-lint and go vet, and check that go.mod is tidy
	$(GOLANGCI_LINT) run ./...
	go vet ./...
	go mod tidy -diff

# These replay many or long stories, and take eight times as long under the race detector. The race sweep and the other tests run the same code under it.
LONG_PROPERTIES := TestCrashSweep|TestABadEditAndItsRevert|TestRestoringInAnyOrder|TestOneStaleReply|TestNoInvalidRefusedOrUnreadable|TestNoSpecOrEditOutlasts|TestFiveRulesOver|TestAQuietResyncNeverPasses|TestEveryEditByHand|TestARevertBringsItBack|TestARevocationLandsUnder|TestAFailedReadIsNever|TestAnEditThatSkipsReads|TestWithMaxRemovalsZero|TestASecretLivesAsLong|TestWhatDroppingEachField|TestDeletingHalfOf|TestTheRequestsForOneMore
# These packages are as slow under it. Other tests run their concurrent code under the detector.
LONG_PACKAGES := api/v1alpha1 internal/plugin/cli internal/apply internal/plugin/export internal/plugin/manifest \
	test/bench test/compat test/docs test/docs/tutorial test/e2e test/release
# These end-to-end tests run under it all the same. Together they keep every controller of one manager busy.
RACE_STORIES := TestATenantWithNoSecret|TestACopyPulls|TestPlatformPolicyReaches|TestOneResyncRepairs|TestNoOrderOfDeletion|TestA429Holds|TestOneSessionServes|TestEachChangeToTheSecret|TestAFileThatIsCutOff|TestManifestsAlone|TestServiceAccountsAreLinked
GO_TEST = PATH="$(TEST_PATH):$$PATH" go test -count=1 -parallel=8 -timeout=30m

# -count=1, because go test's cache cannot see the manager that the e2e tests build.
.PHONY: test
test: c-compiler test-tools ## Run all tests, the quick ones with the race detector; QUAY_URL and QUAY_TOKEN select a real Quay
	@echo "Running the unit and end-to-end tests (a few minutes; longer on the first compilation)"
	@CGO_ENABLED=1 $(GO_TEST) -race -skip='$(LONG_PROPERTIES)' $(TEST_ARGS) $$(go list ./... | grep -v $(LONG_PACKAGES:%=-e '/%$$'))
	@CGO_ENABLED=1 $(GO_TEST) -race -run='$(RACE_STORIES)' $(TEST_ARGS) ./test/e2e
	@$(GO_TEST) -skip='$(RACE_STORIES)' $(TEST_ARGS) $(LONG_PACKAGES:%=./%)
	@$(GO_TEST) -run='$(LONG_PROPERTIES)' $(TEST_ARGS) ./internal/controller

.PHONY: bench
bench: control-plane ## Measure the manager under load; flags go in BENCH_ARGS
	go run ./test/bench $(BENCH_ARGS)

.PHONY: c-compiler
c-compiler:
	@read -r compiler _ < <(go env CC); command -v "$$compiler" >/dev/null || { \
		echo "The race detector needs a C compiler, and $$compiler is not on the path. Install gcc or clang, or set CC." >&2; exit 1; }

.PHONY: control-plane
control-plane: $(filter $(ASSETS_conda) $(ASSETS_source),$(KUBEBUILDER_ASSETS)) ## Install etcd, kube-apiserver, kube-controller-manager and kubectl for tests

.PHONY: test-tools
test-tools: control-plane $(TEST_TOOLS) $(RELEASES) ## Install every program that tests run

.PHONY: env
env: control-plane $(RELEASES) ## Print the exports for running go test by hand: eval "$(make -s env)"
	@printf 'export KUBEBUILDER_ASSETS=%q\nexport RELEASES_PATH=%q\nexport PATH=%q:"$$PATH"\n' "$(KUBEBUILDER_ASSETS)" "$(RELEASES_PATH)" "$(TEST_PATH)"

##@ Build and deploy

.PHONY: build
build: ## Build the manager and the kubectl plugin into bin/
	go build -ldflags "$(LDFLAGS)" -o bin/ ./cmd/...

.PHONY: run
run: ## Run the manager here, against your current context; flags go in RUN_ARGS
	go run -ldflags "$(LDFLAGS)" ./cmd/manager $(RUN_ARGS)

.PHONY: install
install: ## Install the CRDs in your current context
	$(KUBECTL) apply --server-side -f config/crd/bases

.PHONY: uninstall
uninstall: ## Delete the CRDs, while the operator runs; the organizations stay in Quay
	$(KUBECTL) delete --ignore-not-found -f config/crd/bases

.PHONY: deploy
deploy: $(KUSTOMIZE) ## Deploy the operator, with the image IMG, in your current context
	KUSTOMIZE=$(KUSTOMIZE) hack/render.sh config/default $(IMG) | $(KUBECTL) apply --server-side -f -

# The CRDs go first: only a running operator can release the resources' finalizers.
.PHONY: undeploy
undeploy: uninstall $(KUSTOMIZE) ## Delete the CRDs, then the operator; the organizations stay in Quay
	$(KUSTOMIZE) build config/default | $(KUBECTL) delete --ignore-not-found -f -

include hack/release.mk
include hack/cluster.mk
