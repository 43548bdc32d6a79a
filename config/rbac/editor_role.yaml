# Part of the built-in edit and admin roles. It leaves out status, which holds the inventory that
# the operator deletes by, and QuayConnections, which lend out the platform's credentials.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: quay-config-operator-editor
  labels:
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [quay.conclusionxforce.cloud]
    resources: [quayorganizations, quaypullsecrets, quayrepositories, quayrobots, quayteams]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
