apiVersion: argoproj.io/v1beta1
kind: ArgoCD
metadata:
  name: openshift-gitops
  namespace: openshift-gitops
spec:
  # A map merges by key. The list resourceHealthChecks would replace the checks that are already there.
  extraConfig: {}
