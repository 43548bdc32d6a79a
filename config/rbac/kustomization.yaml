apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - service_account.yaml
  - role.yaml
  - role_binding.yaml
  - leader_election.yaml
  - metrics_auth.yaml
  - metrics_reader_role.yaml
  - viewer_role.yaml
  - editor_role.yaml
patches:
  # controller-gen's name would collide with other operators' roles. The binding follows the new name.
  - target: {kind: ClusterRole, name: manager-role}
    patch: |-
      - {op: replace, path: /metadata/name, value: quay-config-operator}
