# The test that needs pods. CLUSTER is node, for one that hack/node.sh starts, or current, for that of your current context.
CLUSTER ?= node
CLUSTER_DIST := bin/cluster
CLUSTER_TEST := $(CLUSTER_DIST)/cluster.test -test.v -test.timeout=20m
NODE_PLATFORM = linux/$(shell go env GOARCH)

##@ Check on a cluster

.PHONY: test-cluster
test-cluster: test-cluster-$(CLUSTER) ## Run the image in a pod and pull with its Secrets; needs root, or CLUSTER=current

.PHONY: test-cluster-node
test-cluster-node: PLATFORMS = $(NODE_PLATFORM)
test-cluster-node: $(NODE_TOOLS) cluster-test-files
	@$(MAKE) -s image DIST=$(CLUSTER_DIST) BASE_IMAGE=scratch PLATFORMS=$(PLATFORMS)
	@IMG=$$(sed -n 's/^ *image: //p' install.yaml) \
		$(if $(filter 0,$(shell id -u)),,sudo --preserve-env) hack/node.sh $(NODE_TOOLS) $(CLUSTER_DIST) $(CLUSTER_TEST)

.PHONY: test-cluster-current
test-cluster-current: cluster-test-files
	$(CLUSTER_TEST)

# The build tag keeps "go test ./..." away from your current context.
.PHONY: cluster-test-files
cluster-test-files:
	@go test -c -tags=cluster -ldflags=-w -o $(CLUSTER_DIST)/ ./test/cluster
	@for platform in $(PLATFORMS); do \
		CGO_ENABLED=0 GOOS=linux GOARCH=$${platform#*/} go build -trimpath -buildvcs=false -ldflags='-s -w' -o $(CLUSTER_DIST)/bin/$$platform/ ./test/cluster/idle; \
	done
	@rm -rf $(CLUSTER_DIST)/idle
	@go run ./hack/image --base=scratch --program=idle --binaries=$(CLUSTER_DIST)/bin --layout=$(CLUSTER_DIST)/idle $(PLATFORMS)
