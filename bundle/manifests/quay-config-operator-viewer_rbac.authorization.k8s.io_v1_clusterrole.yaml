apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  creationTimestamp: null
  labels:
    app.kubernetes.io/name: quay-config-operator
    rbac.authorization.k8s.io/aggregate-to-view: "true"
  name: quay-config-operator-viewer
rules:
- apiGroups:
  - quay.conclusionxforce.cloud
  resources:
  - quayconnections
  - quayorganizations
  - quaypullsecrets
  - quayrepositories
  - quayrobots
  - quayteams
  verbs:
  - get
  - list
  - watch
