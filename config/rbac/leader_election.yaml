apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: quay-config-operator-leader-election
  namespace: quay-config-operator
rules:
  # RBAC cannot limit create to a name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [quay-config-operator]
    verbs: [get, update]
  # The election announces its winner in a core Event.
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: quay-config-operator-leader-election
  namespace: quay-config-operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: quay-config-operator-leader-election
subjects:
  - kind: ServiceAccount
    name: quay-config-operator
    namespace: quay-config-operator
