# Adds the health check to Argo CD's own ConfigMap. Only a server-side apply leaves its other keys alone:
#   kubectl apply --server-side --field-manager=quay-config-operator -k config/gitops/health/argocd
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
generatorOptions:
  disableNameSuffixHash: true
configMapGenerator:
  - name: argocd-cm
    namespace: argocd
    files:
      - resource.customizations.health.quay.conclusionxforce.cloud_QuayConnection=health.lua
      - resource.customizations.health.quay.conclusionxforce.cloud_QuayOrganization=health.lua
      - resource.customizations.health.quay.conclusionxforce.cloud_QuayPullSecret=health.lua
      - resource.customizations.health.quay.conclusionxforce.cloud_QuayRepository=health.lua
      - resource.customizations.health.quay.conclusionxforce.cloud_QuayRobot=health.lua
      - resource.customizations.health.quay.conclusionxforce.cloud_QuayTeam=health.lua
