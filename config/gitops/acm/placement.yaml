apiVersion: v1
kind: Namespace
metadata:
  name: quay-policies
---
apiVersion: cluster.open-cluster-management.io/v1beta2
kind: ManagedClusterSetBinding
metadata:
  name: global
  namespace: quay-policies
spec:
  clusterSet: global
---
apiVersion: cluster.open-cluster-management.io/v1beta1
kind: Placement
metadata:
  name: quay-config-operator
  namespace: quay-policies
spec:
  predicates:
    - requiredClusterSelector:
        labelSelector:
          matchLabels:
            vendor: OpenShift
            quay-config-operator: enabled
  # A cluster that is out of reach for a while keeps the policy.
  tolerations:
    - {key: cluster.open-cluster-management.io/unreachable, operator: Exists}
    - {key: cluster.open-cluster-management.io/unavailable, operator: Exists}
---
apiVersion: policy.open-cluster-management.io/v1
kind: PlacementBinding
metadata:
  name: quay-config-operator
  namespace: quay-policies
placementRef:
  apiGroup: cluster.open-cluster-management.io
  kind: Placement
  name: quay-config-operator
subjects:
  - apiGroup: policy.open-cluster-management.io
    kind: Policy
    name: quay-config-operator
