apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  creationTimestamp: null
  labels:
    app.kubernetes.io/name: quay-config-operator
  name: quaypullsecrets.quay.conclusionxforce.cloud
spec:
  group: quay.conclusionxforce.cloud
  names:
    categories:
    - quay
    - quay-tenant
    kind: QuayPullSecret
    listKind: QuayPullSecretList
    plural: quaypullsecrets
    shortNames:
    - qpull
    singular: quaypullsecret
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.organizationRef.name
      name: Organization
      type: string
    - jsonPath: .spec.robot
      name: Robot
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: QuayPullSecret keeps a robot's token in a pull Secret of the
          same name and namespace.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: QuayPullSecretSpec asks for a robot's token.
            properties:
              annotations:
                additionalProperties:
                  type: string
                description: Annotations for the Secret.
                maxProperties: 50
                type: object
              data:
                additionalProperties:
                  type: string
                description: Keys beside .dockerconfigjson. A value may hold $(registry),
                  $(username) and $(password).
                maxProperties: 50
                type: object
              labels:
                additionalProperties:
                  type: string
                description: Labels for the Secret.
                maxProperties: 50
                type: object
              organizationRef:
                description: The organization that the robot belongs to.
                properties:
                  name:
                    description: Name of the object.
                    maxLength: 253
                    pattern: one name of a-z and 0-9, with dots or - inside ^|^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                  namespace:
                    description: Its namespace, if it is not this one.
                    maxLength: 63
                    pattern: one name of a-z and 0-9, with - inside ^|^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
                x-kubernetes-validations:
                - message: organizationRef cannot change
                  rule: self == oldSelf
              robot:
                description: |-
                  The robot's name in Quay, as "pull" or "<organization>+pull". Its shareWith must select this namespace,
                  unless the resource that declares it is in this namespace.
                maxLength: 255
                minLength: 2
                pattern: one name of a-z and 0-9, with single dots, _ or - inside;
                  a robot may be organization+name ^|^([a-z0-9]+([._-][a-z0-9]+)*\+)?[a-z0-9]+([._-][a-z0-9]+)*$
                type: string
              scoped:
                description: Makes the Secret's entries <host>/<organization>, so
                  that they do not collide with those of other Secrets for the same
                  registry.
                type: boolean
              serviceAccounts:
                description: Service accounts to link the Secret to, now or whenever
                  they appear. "*" is every account in the namespace.
                items:
                  maxLength: 253
                  pattern: one name of a-z and 0-9, with dots or - inside, or "*"
                    for every account ^|^(\*|[a-z0-9]([-.a-z0-9]*[a-z0-9])?)$
                  type: string
                maxItems: 100
                type: array
                x-kubernetes-list-type: set
            required:
            - organizationRef
            - robot
            type: object
          status:
            default:
              observedGeneration: -1
            description: QuayPullSecretStatus is what the operator knows about a copy
              of a robot's token.
            properties:
              conditions:
                description: Ready is always present. Reconciling and Stalled are
                  present only while they are true.
                items:
                  description: Condition is one aspect of a resource's state. Unlike
                    the standard type, it accepts the conditions that the Ansible
                    operator left behind.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: What happened, and what to do about it.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation that this condition describes.
                      format: int64
                      type: integer
                    reason:
                      description: The cause, in one word.
                      maxLength: 1024
                      type: string
                    status:
                      description: True or False.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: Ready, Reconciling or Stalled.
                      maxLength: 316
                      type: string
                  required:
                  - status
                  - type
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              deliveredRobot:
                description: The robot whose token this namespace has been given;
                  empty until then, and once the robot's owner knows that consent
                  is withdrawn.
                maxLength: 255
                type: string
              lastHandledReconcile:
                description: The value of the reconcile annotation that was last acted
                  on.
                maxLength: 256
                type: string
              observedGeneration:
                description: The generation that the operator last acted on; -1 until
                  it has.
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
status:
  acceptedNames:
    kind: ""
    plural: ""
  conditions: null
  storedVersions: null
