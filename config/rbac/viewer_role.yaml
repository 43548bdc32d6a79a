# Part of the built-in view role. QuayConnections are cluster-scoped, so only a ClusterRoleBinding shows them.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: quay-config-operator-viewer
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [quay.conclusionxforce.cloud]
    resources: [quayconnections, quayorganizations, quaypullsecrets, quayrepositories, quayrobots, quayteams]
    verbs: [get, list, watch]
