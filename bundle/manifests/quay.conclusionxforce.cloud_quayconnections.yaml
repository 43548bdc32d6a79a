apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  creationTimestamp: null
  labels:
    app.kubernetes.io/name: quay-config-operator
  name: quayconnections.quay.conclusionxforce.cloud
spec:
  group: quay.conclusionxforce.cloud
  names:
    categories:
    - quay
    kind: QuayConnection
    listKind: QuayConnectionList
    plural: quayconnections
    shortNames:
    - qconn
    singular: quayconnection
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.host
      name: Host
      type: string
    - jsonPath: .status.identity
      name: Identity
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.organizations
      name: Organizations
      type: integer
    - jsonPath: .status.lackingPolicyCount
      name: Lacking
      type: integer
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
        description: QuayConnection lets namespaces manage organizations with credentials
          that they cannot read.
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
            description: QuayConnectionSpec says who may use a set of credentials,
              and for what.
            properties:
              allow:
                description: What organizations may declare beyond private repositories,
                  robots and member teams.
                items:
                  description: Privilege is something that a connection's users may
                    do only if it is allowed.
                  maxLength: 32
                  pattern: one of PublicRepositories, AdminAccess, Adoption, Users,
                    Quota, TeamSync, OutboundConnections, CreateRepositories, Reference
                    ^|^([Pp][Uu][Bb][Ll][Ii][Cc][Rr][Ee][Pp][Oo][Ss][Ii][Tt][Oo][Rr][Ii][Ee][Ss]|[Aa][Dd][Mm][Ii][Nn][Aa][Cc][Cc][Ee][Ss][Ss]|[Aa][Dd][Oo][Pp][Tt][Ii][Oo][Nn]|[Uu][Ss][Ee][Rr][Ss]|[Qq][Uu][Oo][Tt][Aa]|[Tt][Ee][Aa][Mm][Ss][Yy][Nn][Cc]|[Oo][Uu][Tt][Bb][Oo][Uu][Nn][Dd][Cc][Oo][Nn][Nn][Ee][Cc][Tt][Ii][Oo][Nn][Ss]|[Cc][Rr][Ee][Aa][Tt][Ee][Rr][Ee][Pp][Oo][Ss][Ii][Tt][Oo][Rr][Ii][Ee][Ss]|[Rr][Ee][Ff][Ee][Rr][Ee][Nn][Cc][Ee])$
                  type: string
                maxItems: 32
                type: array
                x-kubernetes-list-type: set
              assignments:
                description: Organizations that belong to one namespace, whatever
                  organizationNames says.
                items:
                  description: Assignment lets one namespace, and no other, adopt
                    and manage an organization.
                  properties:
                    allow:
                      description: What this organization may declare beyond the connection's
                        allow.
                      items:
                        description: Privilege is something that a connection's users
                          may do only if it is allowed.
                        maxLength: 32
                        pattern: one of PublicRepositories, AdminAccess, Adoption,
                          Users, Quota, TeamSync, OutboundConnections, CreateRepositories,
                          Reference ^|^([Pp][Uu][Bb][Ll][Ii][Cc][Rr][Ee][Pp][Oo][Ss][Ii][Tt][Oo][Rr][Ii][Ee][Ss]|[Aa][Dd][Mm][Ii][Nn][Aa][Cc][Cc][Ee][Ss][Ss]|[Aa][Dd][Oo][Pp][Tt][Ii][Oo][Nn]|[Uu][Ss][Ee][Rr][Ss]|[Qq][Uu][Oo][Tt][Aa]|[Tt][Ee][Aa][Mm][Ss][Yy][Nn][Cc]|[Oo][Uu][Tt][Bb][Oo][Uu][Nn][Dd][Cc][Oo][Nn][Nn][Ee][Cc][Tt][Ii][Oo][Nn][Ss]|[Cc][Rr][Ee][Aa][Tt][Ee][Rr][Ee][Pp][Oo][Ss][Ii][Tt][Oo][Rr][Ii][Ee][Ss]|[Rr][Ee][Ff][Ee][Rr][Ee][Nn][Cc][Ee])$
                        type: string
                      maxItems: 32
                      type: array
                      x-kubernetes-list-type: set
                    namespace:
                      description: The namespace. Changing it moves the organization.
                      maxLength: 63
                      pattern: one name of a-z and 0-9, with - inside ^|^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    organization:
                      description: The organization's name in Quay.
                      maxLength: 255
                      minLength: 2
                      pattern: one name of a-z and 0-9, with single dots, _ or - inside
                        ^|^[a-z0-9]+([._-][a-z0-9]+)*$
                      type: string
                  required:
                  - namespace
                  - organization
                  type: object
                maxItems: 2000
                type: array
                x-kubernetes-list-map-keys:
                - organization
                x-kubernetes-list-type: map
              baseline:
                description: What every organization gets.
                properties:
                  quayDefaultPerms:
                    description: Grants that Quay copies onto each new repository,
                      which no organization can lower.
                    items:
                      description: DefaultPermission is a grant that Quay copies onto
                        each new repository.
                      properties:
                        creator:
                          description: Limits the grant to repositories that this
                            user creates. A user with the name of a robot or team
                            is written "user/<name>".
                          maxLength: 255
                          pattern: one name or e-mail address, without spaces or commas
                            ^|^((user/)?([A-Za-z0-9._@'-]|[^\x00-\x7f])+)?$
                          type: string
                        expiresAt:
                          description: From this time the entry counts as having left
                            the spec. A date alone means its start in UTC.
                          maxLength: 64
                          pattern: a date such as 2030-01-31, or a time with its zone,
                            such as 2030-01-31T18:00:00Z ^|^( *[0-9]{4}-[0-9]{2}-[0-9]{2}([Tt
                            ].*([Zz]|UTC|utc|[+-][0-9]{2}:?[0-9]{2}))? *)?$
                          type: string
                        name:
                          description: The user, team or robot. A robot may also be
                            given as "<organization>+<name>" with type user.
                          maxLength: 255
                          minLength: 2
                          pattern: one name or e-mail address, without spaces or commas;
                            a robot may be organization+name ^|^([a-z0-9]+([._-][a-z0-9]+)*\+[a-z0-9]+([._-][a-z0-9]+)*|([A-Za-z0-9._@'-]|[^\x00-\x7f])+)$
                          type: string
                        role:
                          description: The default is read.
                          maxLength: 32
                          pattern: one of read, write, admin ^|^([Rr][Ee][Aa][Dd]|[Ww][Rr][Ii][Tt][Ee]|[Aa][Dd][Mm][Ii][Nn])$
                          type: string
                        type:
                          description: The default is user. It must be given if the
                            name is also that of a robot or team.
                          maxLength: 32
                          pattern: one of user, team, robot ^|^([Uu][Ss][Ee][Rr]|[Tt][Ee][Aa][Mm]|[Rr][Oo][Bb][Oo][Tt])$
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 50
                    type: array
                    x-kubernetes-list-type: atomic
                  quayPrune:
                    description: Auto-prune policies for each organization that has
                      none of its own.
                    items:
                      description: PrunePolicy has Quay delete old tags. An unknown
                        or null key is refused, because a lost pattern would widen
                        the policy to every tag.
                      properties:
                        method:
                          description: tags keeps the newest tags; date deletes tags
                            older than a period.
                          maxLength: 32
                          pattern: one of tags, date ^|^([Tt][Aa][Gg][Ss]|[Dd][Aa][Tt][Ee])$
                          type: string
                        tag_pattern:
                          description: The Ansible role's spelling of tagPattern.
                          maxLength: 1024
                          nullable: true
                          type: string
                        tag_pattern_matches:
                          description: The Ansible role's spelling of tagPatternMatches.
                          nullable: true
                          type: boolean
                        tagPattern:
                          description: Limits the policy to tags in which this regular
                            expression is found anywhere, such as ^pr- or ^(dev|test)$.
                          maxLength: 1024
                          nullable: true
                          type: string
                        tagPatternMatches:
                          description: false limits the policy to the tags that do
                            not match. The default is true.
                          nullable: true
                          type: boolean
                        value:
                          anyOf:
                          - type: integer
                          - type: string
                          description: For tags, how many to keep. For date, an age
                            with one unit, such as 36h or 2 weeks.
                          pattern: a number of tags above 0, such as 20, or an age
                            with one unit of s, m, h, d, w or y, such as 36h or 2
                            weeks ^|^ *[1-9][0-9]{0,8} *([Ss](ec(ond)?s?)?|m|[Mm]in(ute)?s?|[Hh]((ou)?rs?)?|[Dd](ays?)?|[Ww](eeks?)?|[Yy](ears?)?)?$
                          x-kubernetes-int-or-string: true
                      required:
                      - method
                      - value
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-validations:
                      - fieldPath: .value
                        message: method tags takes a number, and method date a period
                          with its unit, such as 30d or 2w
                        rule: '!has(self.method) || !has(self.value) || (self.method.lowerAscii()
                          == ''date'') == (type(self.value) == string && [''d'',''w'',''h'',''m'',''s'',''y'',''D'',''W'',''H'',''M'',''S'',''Y'',''k'',''r'',''n'',''e'',''c''].exists(u,
                          self.value.endsWith(u)))'
                      - fieldPath: .value
                        message: must keep at least one tag
                        rule: '!has(self.value) || type(self.value) == string || self.value
                          > 0'
                      - message: 'tagPattern and tag_pattern are one field: give one'
                        rule: '!has(self.tagPattern) || !has(self.tag_pattern)'
                      - message: 'tagPatternMatches and tag_pattern_matches are one
                          field: give one'
                        rule: '!has(self.tagPatternMatches) || !has(self.tag_pattern_matches)'
                    maxItems: 50
                    type: array
                    x-kubernetes-list-type: atomic
                  quayRepositoryPerms:
                    description: Grants on every repository, which no organization
                      can lower.
                    items:
                      description: |-
                        RepositoryPermission is a rule that grants a role on many repositories, whether they are declared or created by a push.
                        It only raises a role, and a repository's own perms win over it.
                      properties:
                        expiresAt:
                          description: From this time the entry counts as having left
                            the spec. A date alone means its start in UTC.
                          maxLength: 64
                          pattern: a date such as 2030-01-31, or a time with its zone,
                            such as 2030-01-31T18:00:00Z ^|^( *[0-9]{4}-[0-9]{2}-[0-9]{2}([Tt
                            ].*([Zz]|UTC|utc|[+-][0-9]{2}:?[0-9]{2}))? *)?$
                          type: string
                        name:
                          description: The user, team or robot. A robot may also be
                            given as "<organization>+<name>" with type user.
                          maxLength: 255
                          minLength: 2
                          pattern: one name or e-mail address, without spaces or commas;
                            a robot may be organization+name ^|^([a-z0-9]+([._-][a-z0-9]+)*\+[a-z0-9]+([._-][a-z0-9]+)*|([A-Za-z0-9._@'-]|[^\x00-\x7f])+)$
                          type: string
                        repositories:
                          description: |-
                            Limits the rule to the repositories that match this glob, such as "release-*", or one of several, with commas.
                            "*" also matches "/". The default is every repository.
                          maxLength: 1024
                          pattern: a glob that is not blank, such as release-* ^|\S
                          type: string
                        role:
                          description: The default is read.
                          maxLength: 32
                          pattern: one of read, write, admin ^|^([Rr][Ee][Aa][Dd]|[Ww][Rr][Ii][Tt][Ee]|[Aa][Dd][Mm][Ii][Nn])$
                          type: string
                        type:
                          description: The default is user. It must be given if the
                            name is also that of a robot or team.
                          maxLength: 32
                          pattern: one of user, team, robot ^|^([Uu][Ss][Ee][Rr]|[Tt][Ee][Aa][Mm]|[Rr][Oo][Bb][Oo][Tt])$
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 50
                    type: array
                    x-kubernetes-list-type: atomic
                  quayTeams:
                    description: Teams that no organization can redeclare. Role and
                      members are always exact, and members are users.
                    items:
                      description: Team is a group of users and robots.
                      properties:
                        access:
                          description: Its roles on the organization's repositories.
                          items:
                            description: Access gives its team or robot a role on
                              many repositories, now and as they are created. A repository's
                              own perms win over it.
                            properties:
                              expiresAt:
                                description: From this time the entry counts as having
                                  left the spec. A date alone means its start in UTC.
                                maxLength: 64
                                pattern: a date such as 2030-01-31, or a time with
                                  its zone, such as 2030-01-31T18:00:00Z ^|^( *[0-9]{4}-[0-9]{2}-[0-9]{2}([Tt
                                  ].*([Zz]|UTC|utc|[+-][0-9]{2}:?[0-9]{2}))? *)?$
                                type: string
                              repositories:
                                description: A glob such as "release-*", or several
                                  with commas. "*" also matches "/". The default is
                                  every repository.
                                maxLength: 1024
                                pattern: a glob that is not blank, such as release-*
                                  ^|\S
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
                          description: From this time the entry counts as having left
                            the spec. A date alone means its start in UTC.
                          maxLength: 64
                          pattern: a date such as 2030-01-31, or a time with its zone,
                            such as 2030-01-31T18:00:00Z ^|^( *[0-9]{4}-[0-9]{2}-[0-9]{2}([Tt
                            ].*([Zz]|UTC|utc|[+-][0-9]{2}:?[0-9]{2}))? *)?$
                          type: string
                        members:
                          description: |-
                            Users, and robots as "<organization>+<name>". A user with the name of a robot or team is written "user/<name>". With LDAP, a user may be named as the directory does. A given list is exact, and [] empties the team.
                            When it is omitted, only members that the spec had added are removed.
                          items:
                            maxLength: 255
                            minLength: 2
                            pattern: one name or e-mail address, without spaces or
                              commas; a robot may be organization+name ^|^([a-z0-9]+([._-][a-z0-9]+)*\+[a-z0-9]+([._-][a-z0-9]+)*|(user/)?([A-Za-z0-9._@'-]|[^\x00-\x7f])+)$
                            type: string
                          maxItems: 2000
                          type: array
                          x-kubernetes-list-type: atomic
                        membersFrom:
                          description: Adds people whom the cluster knows to members,
                            and makes that list exact.
                          items:
                            description: MemberSource names people in the cluster.
                            properties:
                              group:
                                description: An OpenShift Group.
                                maxLength: 1024
                                minLength: 1
                                type: string
                              role:
                                description: The users and groups that a RoleBinding
                                  in this resource's namespace binds to the role of
                                  this name, such as edit.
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
                          description: The team's name.
                          maxLength: 255
                          minLength: 2
                          pattern: one name of a-z and 0-9, with single dots, _ or
                            - inside ^|^[a-z0-9]+([._-][a-z0-9]+)*$
                          type: string
                          x-kubernetes-validations:
                          - message: this team holds the operator's ownership marker
                            optionalOldSelf: true
                            rule: oldSelf.hasValue() || self != 'managed-by-kubernetes'
                        role:
                          description: A creator may create repositories, and an admin
                            may do anything. A team is created as member, and becomes
                            one again when its role is dropped.
                          maxLength: 32
                          pattern: one of member, creator, admin ^|^([Mm][Ee][Mm][Bb][Ee][Rr]|[Cc][Rr][Ee][Aa][Tt][Oo][Rr]|[Aa][Dd][Mm][Ii][Nn])$
                          type: string
                        sync:
                          description: Takes the team's users from a directory group;
                            members may then list only robots.
                          properties:
                            groupDN:
                              description: An LDAP group, relative to the base DN,
                                such as "cn=devs,ou=groups".
                              maxLength: 1024
                              minLength: 1
                              type: string
                            groupName:
                              description: An OIDC group. Setting it removes the team's
                                users until they next sign in.
                              maxLength: 1024
                              minLength: 1
                              type: string
                          type: object
                          x-kubernetes-validations:
                          - message: exactly one of groupDN and groupName is required
                            rule: has(self.groupDN) != has(self.groupName)
                      required:
                      - name
                      type: object
                    maxItems: 50
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                type: object
              defaultQuota:
                description: The quota of each organization that declares none.
                properties:
                  limit:
                    description: The size of the quota.
                    maxLength: 32
                    pattern: a size such as 50Gi, 1.5 TiB or 500 GB, or a number of
                      bytes ^|^ *[0-9]+(\.[0-9]+)? *([kKMGTPbB]|[kKmMgGtTpP]([iI]|[iI]?[bB]))?
                      *$
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: 'a number alone counts bytes, and this is less than
                        1 MB: write the unit, as in 50Gi or 500 GB'
                      rule: type(self) in [string] || self >= 1000000
                  rejectPercent:
                    description: |-
                      Quay rejects pushes once this share of the quota is used.
                      With neither percentage, a quota that the operator creates or resizes gets 100.
                    pattern: a whole percentage from 1 to 100, such as 80 or 80% ^|^
                      *(100|[1-9][0-9]?) *%? *$
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: write a whole percentage from 1 to 100, or leave the
                        field out for no limit
                      rule: type(self) in [string] || self >= 1 && self <= 100
                  warningPercent:
                    description: Quay warns once this share of the quota is used.
                    pattern: a whole percentage from 1 to 100, such as 80 or 80% ^|^
                      *(100|[1-9][0-9]?) *%? *$
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: write a whole percentage from 1 to 100, or leave the
                        field out for no limit
                      rule: type(self) in [string] || self >= 1 && self <= 100
                required:
                - limit
                type: object
              deniedUsers:
                description: Accounts that lose all access in this cluster's organizations
                  on the same Quay. An e-mail address only withdraws the invitations
                  to it.
                items:
                  maxLength: 255
                  minLength: 2
                  pattern: one user's name or e-mail address, without spaces or commas;
                    not a robot ^|^([A-Za-z0-9._'-]|[^\x00-\x7f])+(\+?([A-Za-z0-9._'+-]|[^\x00-\x7f])*@([A-Za-z0-9.-]|[^\x00-\x7f])+)?$
                  type: string
                maxItems: 5000
                type: array
                x-kubernetes-list-type: atomic
              firstUser:
                description: Creates the Secret's quayUser, with quayPassword, on
                  a Quay that has no user yet.
                properties:
                  email:
                    description: The user's e-mail address, which a Quay with FEATURE_MAILING
                      requires. It is used only when the user is created.
                    maxLength: 255
                    pattern: one e-mail address, such as team@example.com ^|^\s*([^@\s]+@[^@\s]+)?\s*$
                    type: string
                type: object
              namespaceSelector:
                description: The namespaces that may use the connection. Omitted selects
                  none, and {} selects all.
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
              organizationNames:
                description: Namespace, the default, allows <namespace> and <namespace>.<suffix>,
                  without "_". Any allows every name.
                maxLength: 32
                pattern: one of Namespace, Any ^|^([Nn][Aa][Mm][Ee][Ss][Pp][Aa][Cc][Ee]|[Aa][Nn][Yy])$
                type: string
              safeguards:
                description: The minimum safeguards of each organization.
                properties:
                  keepRobotsFor:
                    description: How long a removed robot stays in Quay, with its
                      token and without access. The default is 7d, and 0 deletes at
                      once.
                    maxLength: 32
                    pattern: a period in whole numbers of s, m, h, d, w or y, such
                      as 90m, 1d12h or 2 weeks, or a number of seconds ^|^ *([0-9]+
                      *|([0-9]+ *([Ss](ec(ond)?s?)?|m|[Mm]in(ute)?s?|[Hh]((ou)?rs?)?|[Dd](ays?)?|[Ww](eeks?)?|[Yy](ears?)?)
                      *)+)$
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: a number below 3600 needs its unit, as in 30d, 12h
                        or 90s
                      rule: type(self) in [string] || self <= 0 || self >= 3600
                    - message: write a period such as 90s, 12h or 2w, or a number
                        of seconds that is not negative
                      rule: type(self) in [string] || self >= 0
                  maxRemovals:
                    description: If more than this many things would be removed within
                      ten minutes, all of them wait for approval. 0 means every one.
                      The default is no limit.
                    pattern: a whole number up to 1000000 ^|^ *(1000000|[0-9]{1,6})
                      *$
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: write a whole number up to 1000000, or leave the field
                        out for no limit
                      rule: type(self) in [string] || self >= 0 && self <= 1000000
                type: object
              secretRef:
                description: The Secret that holds Quay's address and the credentials.
                properties:
                  name:
                    description: Name of the object.
                    maxLength: 253
                    pattern: one name of a-z and 0-9, with dots or - inside ^|^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                  namespace:
                    description: The Secret's namespace.
                    maxLength: 63
                    pattern: one name of a-z and 0-9, with - inside ^|^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - name
                - namespace
                type: object
            required:
            - secretRef
            type: object
          status:
            default:
              observedGeneration: -1
            description: QuayConnectionStatus describes the registry behind a connection.
            properties:
              approvalCode:
                description: The value of the approve annotation on this resource
                  that lets the baseline's waiting prune policies go ahead.
                maxLength: 64
                type: string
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
              features:
                description: The features that are on, of those that the operator
                  uses.
                items:
                  maxLength: 255
                  type: string
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
              host:
                description: The registry.
                maxLength: 2048
                type: string
              identity:
                description: The user that the credentials belong to.
                maxLength: 255
                type: string
              lackingPolicy:
                description: The first 100 organizations that lack the baseline or
                  a denial, or may, each with the cause.
                items:
                  maxLength: 1024
                  type: string
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
              lackingPolicyCount:
                description: The number of such organizations.
                format: int32
                type: integer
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
              organizations:
                description: The number of organizations that use the connection.
                format: int32
                type: integer
              policyDigest:
                description: A digest of the baseline and the denied users; empty
                  if there are none.
                maxLength: 64
                type: string
              registryHosts:
                description: Its further names, from quayRegistryHosts. The denied
                  users apply under those too.
                items:
                  maxLength: 2048
                  type: string
                maxItems: 20
                type: array
                x-kubernetes-list-type: atomic
              unknownDeniedUsers:
                description: Those of the last 100 entries of deniedUsers for which
                  Quay had no account when the spec last changed. They may be misspelt.
                items:
                  maxLength: 1024
                  type: string
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
              version:
                description: Quay's version, which it tells from 3.16 on.
                maxLength: 255
                type: string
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
