apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: quay-config-operator
  namespace: openshift-gitops
spec:
  project: default
  # Point this at your repository, and at this cluster's copy of the directory.
  source:
    repoURL: https://git.example.com/platform/config.git
    targetRevision: main
    path: config/gitops/cluster
  destination:
    server: https://kubernetes.default.svc
  syncPolicy:
    automated:
      selfHeal: true
    syncOptions:
      - ServerSideApply=true
      # With this, an existing namespace keeps the labels that kubectl apply has set, once its last-applied annotation is removed.
      - ClientSideApplyMigration=false
    retry:
      # Each retry takes the newest commit, which may fix the one that failed. Before Argo CD 3.2, remove this field.
      refresh: true
      limit: 20
      backoff:
        duration: 10s
        factor: 2
        maxDuration: 2m
