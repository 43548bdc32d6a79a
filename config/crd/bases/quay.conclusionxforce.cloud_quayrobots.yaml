---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: quayrobots.quay.conclusionxforce.cloud
spec:
  group: quay.conclusionxforce.cloud
  names:
    categories:
    - quay
    - quay-tenant
    kind: QuayRobot
    listKind: QuayRobotList
    plural: quayrobots
    shortNames:
    - qrobot
    singular: quayrobot
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.organizationRef.name
      name: Organization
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
        description: QuayRobot declares one robot of a QuayOrganization.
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
            description: QuayRobotSpec describes a robot.
            properties:
              access:
                description: Its roles on the organization's repositories.
                items:
                  description: Access gives its team or robot a role on many repositories,
                    now and as they are created. A repository's own perms win over
                    it.
                  properties:
                    expiresAt:
                      description: From this time the entry counts as having left
                        the spec. A date alone means its start in UTC.
                      maxLength: 64
                      pattern: a date such as 2030-01-31, or a time with its zone,
                        such as 2030-01-31T18:00:00Z ^|^( *[0-9]{4}-[0-9]{2}-[0-9]{2}([Tt
                        ].*([Zz]|UTC|utc|[+-][0-9]{2}:?[0-9]{2}))? *)?$
                      type: string
                    repositories:
                      description: A glob such as "release-*", or several with commas.
                        "*" also matches "/". The default is every repository.
                      maxLength: 1024
                      pattern: a glob that is not blank, such as release-* ^|\S
                      type: string
                    role:
                      description: The default is read.
                      maxLength: 32
                      pattern: one of read, write, admin ^|^([Rr][Ee][Aa][Dd]|[Ww][Rr][Ii][Tt][Ee]|[Aa][Dd][Mm][Ii][Nn])$
                      type: string
                  type: object
                maxItems: 50
                type: array
                x-kubernetes-list-type: atomic
              description:
                description: What the robot is for. Quay cannot change it later; a
                  difference is reported.
                maxLength: 255
                type: string
              expiresAt:
                description: From this time the entry counts as having left the spec.
                  A date alone means its start in UTC.
                maxLength: 64
                pattern: a date such as 2030-01-31, or a time with its zone, such
                  as 2030-01-31T18:00:00Z ^|^( *[0-9]{4}-[0-9]{2}-[0-9]{2}([Tt ].*([Zz]|UTC|utc|[+-][0-9]{2}:?[0-9]{2}))?
                  *)?$
                type: string
              federations:
                description: OIDC identities that may sign in as the robot. A given
                  list is exact.
                items:
                  description: Federation is an OIDC identity.
                  properties:
                    issuer:
                      description: The URL of the identity's issuer.
                      maxLength: 1024
                      pattern: a URL that starts with https:// or http://, without
                        spaces ^|^https?://\S+$
                      type: string
                    subject:
                      description: The identity's "sub" claim.
                      maxLength: 1024
                      minLength: 1
                      type: string
                  required:
                  - issuer
                  - subject
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-map-keys:
                - issuer
                - subject
                x-kubernetes-list-type: map
              name:
                description: The robot's name in Quay. The default is metadata.name.
                  It cannot change.
                maxLength: 255
                minLength: 2
                pattern: one name of a-z and 0-9, with single dots, _ or - inside;
                  a robot may be organization+name ^|^([a-z0-9]+([._-][a-z0-9]+)*\+)?[a-z0-9]+([._-][a-z0-9]+)*$
                type: string
              organizationRef:
                description: The organization that the robot belongs to.
                properties:
                  name:
                    description: Name of the object.
                    maxLength: 253
                    pattern: one name of a-z and 0-9, with dots or - inside ^|^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                  namespace:
                    description: Its namespace, if it is not this one. The organization's
                      allowAttachments must then select this namespace.
                    maxLength: 63
                    pattern: one name of a-z and 0-9, with - inside ^|^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
                x-kubernetes-validations:
                - message: organizationRef cannot change
                  rule: self == oldSelf
              rotateEvery:
                description: Replaces the token once it is this old. The old token
                  stops working at once, unless rotateOverlap is set.
                maxLength: 32
                pattern: a period in whole numbers of s, m, h, d, w or y, such as
                  90m, 1d12h or 2 weeks, or a number of seconds ^|^ *([0-9]+ *|([0-9]+
                  *([Ss](ec(ond)?s?)?|m|[Mm]in(ute)?s?|[Hh]((ou)?rs?)?|[Dd](ays?)?|[Ww](eeks?)?|[Yy](ears?)?)
                  *)+)$
                x-kubernetes-int-or-string: true
                x-kubernetes-validations:
                - message: a number below 3600 needs its unit, as in 30d, 12h or 90s
                  rule: type(self) in [string] || self <= 0 || self >= 3600
                - message: write a period such as 90s, 12h or 2w, or a number of seconds
                    that is not negative
                  rule: type(self) in [string] || self >= 0
              rotateOverlap:
                description: How long the old login still works after a rotation.
                  The user name then alternates. Dropping the field ends an overlap
                  at once.
                maxLength: 32
                pattern: a period in whole numbers of s, m, h, d, w or y, such as
                  90m, 1d12h or 2 weeks, or a number of seconds ^|^ *([0-9]+ *|([0-9]+
                  *([Ss](ec(ond)?s?)?|m|[Mm]in(ute)?s?|[Hh]((ou)?rs?)?|[Dd](ays?)?|[Ww](eeks?)?|[Yy](ears?)?)
                  *)+)$
                x-kubernetes-int-or-string: true
                x-kubernetes-validations:
                - message: a number below 3600 needs its unit, as in 30d, 12h or 90s
                  rule: type(self) in [string] || self <= 0 || self >= 3600
                - message: write a period such as 90s, 12h or 2w, or a number of seconds
                    that is not negative
                  rule: type(self) in [string] || self >= 0
              secret:
                description: Delivers the robot's token as a pull Secret in this resource's
                  namespace.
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
                  name:
                    description: Name of the object.
                    maxLength: 253
                    pattern: one name of a-z and 0-9, with dots or - inside ^|^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                  scoped:
                    description: Makes the Secret's entries <host>/<organization>,
                      so that they do not collide with those of other Secrets for
                      the same registry.
                    type: boolean
                  serviceAccounts:
                    description: Service accounts to link the Secret to, now or whenever
                      they appear. "*" is every account in the namespace.
                    items:
                      maxLength: 253
                      pattern: one name of a-z and 0-9, with dots or - inside, or
                        "*" for every account ^|^(\*|[a-z0-9]([-.a-z0-9]*[a-z0-9])?)$
                      type: string
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: set
                required:
                - name
                type: object
              shareWith:
                description: The other namespaces whose QuayPullSecrets may have the
                  robot's token. Omitted selects none, and {} selects all.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
            required:
            - organizationRef
            type: object
          status:
            default:
              observedGeneration: -1
            description: QuayRobotStatus is what the operator knows about a robot.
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
              tokenIssuedAt:
                description: When the operator first saw the current token.
                format: date-time
                type: string
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - fieldPath: .spec.name
          message: name cannot change
          rule: '(has(self.spec.name) ? self.spec.name : self.metadata.name) == (has(oldSelf.spec.name)
            ? oldSelf.spec.name : self.metadata.name)'
    served: true
    storage: true
    subresources:
      status: {}
