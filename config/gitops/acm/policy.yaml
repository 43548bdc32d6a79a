apiVersion: policy.open-cluster-management.io/v1
kind: Policy
metadata:
  name: quay-config-operator
  namespace: quay-policies
spec:
  disabled: false
  remediationAction: enforce
  policy-templates:
    - objectDefinition:
        apiVersion: policy.open-cluster-management.io/v1
        kind: ConfigurationPolicy
        metadata:
          name: quay-config-operator-catalog
        spec:
          remediationAction: enforce
          severity: medium
          object-templates:
            - complianceType: musthave
              objectDefinition:
                apiVersion: v1
                kind: Namespace
                metadata:
                  name: quay-config-operator
            - complianceType: musthave
              objectDefinition:
                apiVersion: operators.coreos.com/v1alpha1
                kind: CatalogSource
                metadata:
                  name: quay-config-operator
                  namespace: quay-config-operator
                spec:
                  displayName: Quay Configuration Operator
                  sourceType: grpc
                  image: quay.io/conclusionxforce/quay-config-operator-catalog:stable
                  grpcPodConfig:
                    securityContextConfig: restricted
                  updateStrategy:
                    registryPoll:
                      interval: 1h
    # With no operatorGroup, the policy makes one for all namespaces.
    - objectDefinition:
        apiVersion: policy.open-cluster-management.io/v1beta1
        kind: OperatorPolicy
        metadata:
          name: quay-config-operator-subscription
        spec:
          remediationAction: enforce
          severity: medium
          complianceType: musthave
          upgradeApproval: Automatic
          subscription:
            name: quay-config-operator
            namespace: quay-config-operator
            channel: stable
            source: quay-config-operator
            sourceNamespace: quay-config-operator
            config:
              env:
                # The hub fills in each cluster's name, which is unique on that hub and survives a rebuild.
                - name: OWNER_ID
                  value: "{{hub .ManagedClusterName hub}}"
