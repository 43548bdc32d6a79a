apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - bases/quay.conclusionxforce.cloud_quayconnections.yaml
  - bases/quay.conclusionxforce.cloud_quayorganizations.yaml
  - bases/quay.conclusionxforce.cloud_quaypullsecrets.yaml
  - bases/quay.conclusionxforce.cloud_quayrepositories.yaml
  - bases/quay.conclusionxforce.cloud_quayrobots.yaml
  - bases/quay.conclusionxforce.cloud_quayteams.yaml
