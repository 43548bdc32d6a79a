apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  creationTimestamp: null
  labels:
    app.kubernetes.io/name: quay-config-operator
  name: quayteams.quay.conclusionxforce.cloud
spec:
  group: quay.conclusionxforce.cloud
  names:
    categories:
    - quay
    - quay-tenant
    kind: QuayTeam
    listKind: QuayTeamList
    plural: quayteams
    shortNames:
    - qteam
    singular: quayteam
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
        description: QuayTeam declares one team of a QuayOrganization.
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
            description: QuayTeamSpec describes a team.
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
                description: A description, in Markdown.
                maxLength: 16384
                type: string
              expiresAt:
                description: From this time the entry counts as having left the spec.
                  A date alone means its start in UTC.
                maxLength: 64
                pattern: a date such as 2030-01-31, or a time with its zone, such
                  as 2030-01-31T18:00:00Z ^|^( *[0-9]{4}-[0-9]{2}-[0-9]{2}([Tt ].*([Zz]|UTC|utc|[+-][0-9]{2}:?[0-9]{2}))?
                  *)?$
                type: string
              members:
                description: |-
                  Users, and robots as "<organization>+<name>". A user with the name of a robot or team is written "user/<name>". With LDAP, a user may be named as the directory does. A given list is exact, and [] empties the team.
                  When it is omitted, only members that the spec had added are removed.
                items:
                  maxLength: 255
                  minLength: 2
                  pattern: one name or e-mail address, without spaces or commas; a
                    robot may be organization+name ^|^([a-z0-9]+([._-][a-z0-9]+)*\+[a-z0-9]+([._-][a-z0-9]+)*|(user/)?([A-Za-z0-9._@'-]|[^\x00-\x7f])+)$
                  type: string
                maxItems: 2000
                type: array
                x-kubernetes-list-type: atomic
              membersFrom:
                description: Adds people whom the cluster knows to members, and makes
                  that list exact.
                items:
                  description: MemberSource names people in the cluster.
                  properties:
                    group:
                      description: An OpenShift Group.
                      maxLength: 1024
                      minLength: 1
                      type: string
                    role:
                      description: The users and groups that a RoleBinding in this
                        resource's namespace binds to the role of this name, such
                        as edit.
                      maxLength: 253
                      minLength: 1
                      type: string
                  type: object
                  x-kubernetes-validations:
                  - message: exactly one of role and group is required
                    rule: has(self.role) != has(self.group)
                maxItems: 50
                type: array
                x-kubernetes-list-type: atomic
              name:
                description: The team's name in Quay. The default is metadata.name.
                  It cannot change.
                maxLength: 255
                minLength: 2
                pattern: one name of a-z and 0-9, with single dots, _ or - inside
                  ^|^[a-z0-9]+([._-][a-z0-9]+)*$
                type: string
                x-kubernetes-validations:
                - message: this team holds the operator's ownership marker
                  rule: self != 'managed-by-kubernetes'
              organizationRef:
                description: The organization that the team belongs to.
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
              role:
                description: A creator may create repositories, and an admin may do
                  anything. A team is created as member, and becomes one again when
                  its role is dropped.
                maxLength: 32
                pattern: one of member, creator, admin ^|^([Mm][Ee][Mm][Bb][Ee][Rr]|[Cc][Rr][Ee][Aa][Tt][Oo][Rr]|[Aa][Dd][Mm][Ii][Nn])$
                type: string
              sync:
                description: Takes the team's users from a directory group; members
                  may then list only robots.
                properties:
                  groupDN:
                    description: An LDAP group, relative to the base DN, such as "cn=devs,ou=groups".
                    maxLength: 1024
                    minLength: 1
                    type: string
                  groupName:
                    description: An OIDC group. Setting it removes the team's users
                      until they next sign in.
                    maxLength: 1024
                    minLength: 1
                    type: string
                type: object
                x-kubernetes-validations:
                - message: exactly one of groupDN and groupName is required
                  rule: has(self.groupDN) != has(self.groupName)
            required:
            - organizationRef
            type: object
          status:
            default:
              observedGeneration: -1
            description: QuayTeamStatus is what the operator knows about a team.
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
status:
  acceptedNames:
    kind: ""
    plural: ""
  conditions: null
  storedVersions: null
