# For --keep-configmap, which removes OLM's owner reference from this one ConfigMap.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: quay-config-operator-trusted-ca
  namespace: quay-config-operator
rules:
  # The operator never deletes it. OpenShift lets only someone who may delete an object change its owners.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [quay-config-operator-trusted-ca]
    verbs: [get, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: quay-config-operator-trusted-ca
  namespace: quay-config-operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: quay-config-operator-trusted-ca
subjects:
  - kind: ServiceAccount
    name: quay-config-operator
    namespace: quay-config-operator
