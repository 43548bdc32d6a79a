apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  creationTimestamp: null
  labels:
    app.kubernetes.io/name: quay-config-operator
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
  name: quay-config-operator-editor
rules:
- apiGroups:
  - quay.conclusionxforce.cloud
  resources:
  - quayorganizations
  - quaypullsecrets
  - quayrepositories
  - quayrobots
  - quayteams
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - patch
  - delete
  - deletecollection
