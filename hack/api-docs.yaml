# Settings of crd-ref-docs, which writes docs/api.md.
processor:
  ignoreTypes:
    - '\.Quay[A-Za-z]*List$'
    - '\.Declaration$'
    - '\.BareName$'
  ignoreFields:
    - "TypeMeta$"
render:
  kubernetesVersion: "1.34"
