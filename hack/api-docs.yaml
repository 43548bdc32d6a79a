# Settings of crd-ref-docs, which writes docs/api.md from the template in hack/api-docs.
processor:
  ignoreTypes:
    - '\.Quay[A-Za-z]*List$'
  ignoreFields:
    - 'TypeMeta$'
    - '\.metadata$'
    # The Ansible role's spellings, which docs/importing.md lists.
    - '\.([a-z]+_[a-z_]+|behavior)$'
    # The operator's own bookkeeping. kubectl explain still describes it.
    - 'Status\.(specDigest|clusterUID|usedTakeOverFrom|resourceUID|restoredAt|policyDigest|referred|formerHost|inventory)$'
    - '\.PolicyStatus\.digest$'
    - '\.RefusedChange\.attempt$'
    - '\.RobotStatus\.(tokenFingerprint|rotationRequest|reassigned|created)$'
    - '\.SafeguardsStatus\.(quietSince|waitingSince|fewSince|recent|approved|usedApprovals)$'
render:
  kubernetesVersion: "1.34"
