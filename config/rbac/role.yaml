---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: manager-role
rules:
- apiGroups:
  - ""
  resources:
  - namespaces
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - secrets
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - ""
  resources:
  - serviceaccounts
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - apiextensions.k8s.io
  resourceNames:
  - quayconnections.quay.conclusionxforce.cloud
  - quayorganizations.quay.conclusionxforce.cloud
  - quaypullsecrets.quay.conclusionxforce.cloud
  - quayrepositories.quay.conclusionxforce.cloud
  - quayrobots.quay.conclusionxforce.cloud
  - quayteams.quay.conclusionxforce.cloud
  resources:
  - customresourcedefinitions
  verbs:
  - get
- apiGroups:
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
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
  - patch
  - watch
- apiGroups:
  - quay.conclusionxforce.cloud
  resources:
  - quayconnections/status
  - quayorganizations/status
  - quaypullsecrets/status
  - quayrepositories/status
  - quayrobots/status
  - quayteams/status
  verbs:
  - patch
- apiGroups:
  - rbac.authorization.k8s.io
  resources:
  - rolebindings
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - user.openshift.io
  resources:
  - groups
  verbs:
  - get
  - list
  - watch
