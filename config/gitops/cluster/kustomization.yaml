# One cluster's operator and connection. Make a copy of this directory for each cluster.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../olm
  - connection.yaml
patches:
  # Change the value: two clusters with one owner id take each other's organizations for their own.
  - target: {kind: Subscription}
    patch: |-
      - {op: test, path: /spec/config/env/0/name, value: OWNER_ID}
      - {op: replace, path: /spec/config/env/0/value, value: example-cluster}
