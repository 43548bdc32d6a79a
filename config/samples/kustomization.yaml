apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - quay_v1alpha1_quayorganization.yaml
  - quay_v1alpha1_quayconnection.yaml
  - quay_v1alpha1_quayteam.yaml
  - quay_v1alpha1_quayrobot.yaml
  - quay_v1alpha1_quayrepository.yaml
  - quay_v1alpha1_quaypullsecret.yaml
