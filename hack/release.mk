# Images, the OLM bundle and catalog, install.yaml and the kubectl plugin's archives.
IMAGE_TAG_BASE ?= quay.io/conclusionxforce/quay-config-operator
IMG ?= $(IMAGE_TAG_BASE):v$(VERSION)
BUNDLE_IMG ?= $(IMAGE_TAG_BASE)-bundle:v$(VERSION)
# The published bundle through which OLM upgrades older versions. Empty leaves it out of the catalog.
BRIDGE_BUNDLE_IMG ?= $(IMAGE_TAG_BASE)-bundle:v0.2.0
CATALOG_IMG ?= $(IMAGE_TAG_BASE)-catalog:v$(VERSION)
OPM_VERSION := v1.59.0

# The base supplies the CA roots.
BASE_IMAGE ?= gcr.io/distroless/static:nonroot
PLATFORMS ?= linux/amd64 linux/arm64
PLUGIN_PLATFORMS ?= $(foreach os,linux darwin windows,$(os)/amd64 $(os)/arm64)
CONTAINER_TOOL ?= docker
# More flags for the engine's build command, such as --platform.
BUILD_FLAGS ?=
DIST ?= dist
REVISION ?= $(shell git rev-parse HEAD 2>/dev/null)

$(eval $(call go-tool,OPERATOR_SDK,operator-sdk,github.com/operator-framework/operator-sdk/cmd/operator-sdk,v1.42.0,-tags containers_image_openpgp))
$(eval $(call go-tool,OPM,opm,github.com/operator-framework/operator-registry/cmd/opm,$(OPM_VERSION),-tags containers_image_openpgp))
$(OPERATOR_SDK) $(OPM): export CGO_ENABLED = 0

# go build knows best what is stale, so it always runs. The stem is OS/ARCH/PROGRAM.
$(DIST)/bin/%: FORCE
	CGO_ENABLED=0 GOOS=$(word 1,$(subst /, ,$*)) GOARCH=$(word 2,$(subst /, ,$*)) \
		go build -trimpath -buildvcs=false -ldflags "-s -w $(LDFLAGS)" -o $@ ./cmd/$(notdir $*)

.PHONY: FORCE
FORCE:

##@ Release

.PHONY: docker-build
docker-build: ## Build the image IMG with a container engine
	$(CONTAINER_TOOL) build $(BUILD_FLAGS) -t $(IMG) \
		--build-arg BASE_IMAGE=$(BASE_IMAGE) --build-arg VERSION=$(VERSION) --build-arg REVISION=$(REVISION) .

.PHONY: docker-push
docker-push: ## Push what docker-build made
	$(CONTAINER_TOOL) push $(IMG)

MANAGERS = $(PLATFORMS:%=$(DIST)/bin/%/manager)
ASSEMBLE_IMAGE = go run ./hack/image --base=$(BASE_IMAGE) --version=$(VERSION) --revision=$(REVISION) --binaries=$(DIST)/bin

.PHONY: image
image: $(MANAGERS) ## Build the image for PLATFORMS without an engine, as an OCI layout in dist/image
	rm -rf $(DIST)/image
	$(ASSEMBLE_IMAGE) --layout=$(DIST)/image $(PLATFORMS)

.PHONY: image-push
image-push: $(MANAGERS) ## Build the image for PLATFORMS without an engine, and push it as IMG
	$(ASSEMBLE_IMAGE) --push=$(IMG) $(PLATFORMS)

.PHONY: installer
installer: $(KUSTOMIZE) ## Write install.yaml, with the image IMG
	KUSTOMIZE=$(KUSTOMIZE) hack/render.sh config/default $(IMG) > install.yaml

.PHONY: bundle
bundle: $(KUSTOMIZE) $(OPERATOR_SDK) ## Write the OLM bundle and the catalog template for VERSION, IMG and BUNDLE_IMG
	KUSTOMIZE=$(KUSTOMIZE) OPERATOR_SDK=$(OPERATOR_SDK) hack/bundle.sh $(VERSION) $(IMG) $(BUNDLE_IMG) $(BRIDGE_BUNDLE_IMG)

.PHONY: bundle-build
bundle-build: ## Build the bundle image BUNDLE_IMG
	$(CONTAINER_TOOL) build $(BUILD_FLAGS) -f bundle.Dockerfile -t $(BUNDLE_IMG) .

.PHONY: bundle-push
bundle-push: ## Push the bundle image
	$(CONTAINER_TOOL) push $(BUNDLE_IMG)

.PHONY: catalog-build
catalog-build: $(OPM) ## Build the catalog image CATALOG_IMG; the bundle images must be pushed first
	@mkdir -p $(DIST)/catalog
	$(OPM) alpha render-template basic $(OPM_FLAGS) --migrate-level=bundle-object-to-csv-metadata --output=yaml \
		catalog/template.yaml > $(DIST)/catalog/catalog.yaml
	$(OPM) validate $(DIST)/catalog
	$(CONTAINER_TOOL) build $(BUILD_FLAGS) --build-arg OPM_VERSION=$(OPM_VERSION) -f catalog/Dockerfile -t $(CATALOG_IMG) $(DIST)/catalog

.PHONY: catalog-push
catalog-push: ## Push the catalog image
	$(CONTAINER_TOOL) push $(CATALOG_IMG)

.PHONY: plugin-archives
plugin-archives: $(PLUGIN_PLATFORMS:%=$(DIST)/bin/%/kubectl-quay) ## Pack kubectl-quay for PLUGIN_PLATFORMS, with its krew manifest, in dist/plugin
	hack/plugin-archives.sh $(VERSION) $(DIST)/bin $(DIST)/plugin $(PLUGIN_PLATFORMS)

.PHONY: release-generated
release-generated: installer bundle

.PHONY: release-check
release-check: $(OPERATOR_SDK) $(ACTIONLINT) ## Validate the OLM bundle and the GitHub workflows
	$(OPERATOR_SDK) bundle validate ./bundle --select-optional suite=operatorframework
	$(ACTIONLINT)
