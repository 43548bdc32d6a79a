# A stand-in for OpenShift's Group, which has users at the top, and null for none.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: groups.user.openshift.io
spec:
  group: user.openshift.io
  scope: Cluster
  names: {kind: Group, listKind: GroupList, plural: groups, singular: group}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            users: {type: array, nullable: true, items: {type: string}}
