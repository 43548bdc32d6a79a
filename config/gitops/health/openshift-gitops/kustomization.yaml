# OpenShift GitOps writes argocd-cm itself, so the same keys go into its ArgoCD resource:
#   kubectl apply --server-side --field-manager=quay-config-operator -k config/gitops/health/openshift-gitops
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../argocd
  - argocd.yaml
patches:
  - target: {kind: ConfigMap}
    patch: |-
      - {op: add, path: /metadata/annotations, value: {config.kubernetes.io/local-config: "true"}}
replacements:
  - source: {kind: ConfigMap, fieldPath: data}
    targets:
      - select: {kind: ArgoCD}
        fieldPaths: [spec.extraConfig]
