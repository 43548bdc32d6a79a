# OpenShift GitOps may manage namespaces and OLM's kinds from the start, but not an operator's own.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: quay-config-operator-gitops
rules:
  - apiGroups: [quay.conclusionxforce.cloud]
    resources: [quayconnections, quayorganizations, quaypullsecrets, quayrepositories, quayrobots, quayteams]
    verbs: [get, list, watch, create, update, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: quay-config-operator-gitops
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: quay-config-operator-gitops
subjects:
  - kind: ServiceAccount
    name: openshift-gitops-argocd-application-controller
    namespace: openshift-gitops
