# No target namespaces means all of them.
apiVersion: operators.coreos.com/v1
kind: OperatorGroup
metadata:
  name: quay-config-operator
  namespace: quay-config-operator
  annotations:
    argocd.argoproj.io/sync-wave: "-2"
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec: {}
