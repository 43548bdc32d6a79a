apiVersion: v1
kind: Namespace
metadata:
  name: quay-config-operator
  annotations:
    argocd.argoproj.io/sync-wave: "-3"
    # The operator must outlive its resources, or nothing releases their finalizers.
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
