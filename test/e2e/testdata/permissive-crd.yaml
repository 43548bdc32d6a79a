# A CRD like the Ansible operator's: the same names as ours, and no schema to speak of.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: quayorganizations.quay.conclusionxforce.cloud
spec:
  group: quay.conclusionxforce.cloud
  names: {kind: QuayOrganization, listKind: QuayOrganizationList, plural: quayorganizations, singular: quayorganization}
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: object, x-kubernetes-preserve-unknown-fields: true}
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
