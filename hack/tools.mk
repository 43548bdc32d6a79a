# Pinned tools and the test control plane. Each is installed on first use into a
# directory named after its version, outside the checkout, so that clones share them.
CACHE_DIR ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/quay-config-operator
TOOLS_DIR := $(abspath $(CACHE_DIR))/tools

# $(call go-tool,VARIABLE,program,package,version[,go install flags]) sets VARIABLE
# to the program's path, and adds the rule that installs it there.
define go-tool
$(1) := $(TOOLS_DIR)/$(2)-$(4)/$(2)
$(TOOLS_DIR)/$(2)-$(4)/$(2):
	@hack/install-tool.sh $$@ $(5) $(3)@$(4)
endef

$(eval $(call go-tool,ACTIONLINT,actionlint,github.com/rhysd/actionlint/cmd/actionlint,v1.7.12))
$(eval $(call go-tool,CONTROLLER_GEN,controller-gen,sigs.k8s.io/controller-tools/cmd/controller-gen,v0.23.0))
$(eval $(call go-tool,CRD_REF_DOCS,crd-ref-docs,github.com/elastic/crd-ref-docs,v0.3.0))
$(eval $(call go-tool,GOLANGCI_LINT,golangci-lint,github.com/golangci/golangci-lint/v2/cmd/golangci-lint,v2.15.0))
$(eval $(call go-tool,HELM,helm,helm.sh/helm/v4/cmd/helm,v4.3.2))
$(eval $(call go-tool,KUSTOMIZE,kustomize,sigs.k8s.io/kustomize/kustomize/v5,v5.8.2))

# The version applies only where promtool has to be built; see hack/promtool.sh.
PROMTOOL_VERSION := v0.316.0
PROMTOOL := $(TOOLS_DIR)/promtool/promtool

$(PROMTOOL):
	@hack/promtool.sh $@ $(PROMTOOL_VERSION)

# Where the control plane comes from unless KUBEBUILDER_ASSETS names one: conda or source.
CONTROL_PLANE ?= $(if $(shell command -v micromamba),conda,source)
CONDA_KUBERNETES := 1.34.3
CONDA_ETCD := 3.4.16
ASSETS_conda := $(abspath $(CACHE_DIR))/control-plane/conda-$(CONDA_KUBERNETES)-etcd-$(CONDA_ETCD)
ASSETS_source := $(abspath $(CACHE_DIR))/control-plane/source-$(firstword $(shell cksum test/controlplane/go.mod))

$(ASSETS_conda):
	@hack/control-plane.sh $@ conda kubernetes-server=$(CONDA_KUBERNETES) kubernetes-client=$(CONDA_KUBERNETES) etcd=$(CONDA_ETCD)

$(ASSETS_source):
	@hack/control-plane.sh $@ source

override KUBEBUILDER_ASSETS := $(abspath $(or $(KUBEBUILDER_ASSETS),$(ASSETS_$(CONTROL_PLANE)),$(error CONTROL_PLANE must be conda or source)))
export KUBEBUILDER_ASSETS

# What hack/node.sh runs.
NODE_TOOLS := $(abspath $(CACHE_DIR))/node/conda-$(CONDA_KUBERNETES)-etcd-$(CONDA_ETCD)

$(NODE_TOOLS):
	@hack/node-tools.sh $@ $(foreach part,server node client,kubernetes-$(part)=$(CONDA_KUBERNETES)) etcd=$(CONDA_ETCD) cni-plugins=1.3.0 socat=1.8 openssl=3

# Tests find these programs, and the control plane's kubectl, on the path.
TEST_TOOLS := $(ACTIONLINT) $(HELM) $(KUSTOMIZE) $(PROMTOOL)
TEST_PATH := $(subst / ,:,$(dir $(TEST_TOOLS)) )$(KUBEBUILDER_ASSETS)
