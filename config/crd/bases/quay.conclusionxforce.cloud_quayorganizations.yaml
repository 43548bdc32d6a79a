---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: quayorganizations.quay.conclusionxforce.cloud
spec:
  group: quay.conclusionxforce.cloud
  names:
    categories:
    - quay
    - quay-tenant
    kind: QuayOrganization
    listKind: QuayOrganizationList
    plural: quayorganizations
    shortNames:
    - qorg
    singular: quayorganization
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.organization
      name: Organization
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.unmanagedCount
      name: Unmanaged
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.host
      name: Host
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: QuayOrganization keeps an organization in Quay as declared.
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
            description: QuayOrganizationSpec describes an organization. Fields that
              start with "quay" describe Quay. The others steer the operator.
            properties:
              adoptionPolicy:
                description: Whether to take on an organization, and the users in
                  quayUsers, that already exist. The default is Refuse.
                maxLength: 32
                pattern: one of Refuse, Adopt ^|^([Rr][Ee][Ff][Uu][Ss][Ee]|[Aa][Dd][Oo][Pp][Tt])$
                type: string
              allowAttachments:
                description: Lets QuayTeam, QuayRobot and QuayRepository resources
                  attach from other namespaces.
                properties:
                  adoptionPolicy:
                    description: Whether a resource in another namespace may claim
                      an item that already exists in Quay. The default is Refuse.
                    maxLength: 32
                    pattern: one of Refuse, Adopt ^|^([Rr][Ee][Ff][Uu][Ss][Ee]|[Aa][Dd][Oo][Pp][Tt])$
                    type: string
                  namespaceSelector:
                    description: The namespaces that may attach. Omitted selects none,
                      and {} selects all.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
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
                type: object
              connectionRef:
                description: The QuayConnection to use in place of a Secret.
                properties:
                  name:
                    description: Name of the object.
                    maxLength: 253
                    pattern: one name of a-z and 0-9, with dots or - inside ^|^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
              deletionPolicy:
                description: |-
                  What deleting this resource does in Quay. Only Delete deletes images. Archive leaves the organization read-only, and Orphan as it is.
                  The default is DeleteIfEmpty if the operator created the organization, and otherwise Orphan.
                maxLength: 32
                pattern: one of Delete, DeleteIfEmpty, Archive, Orphan ^|^([Dd][Ee][Ll][Ee][Tt][Ee]|[Dd][Ee][Ll][Ee][Tt][Ee][Ii][Ff][Ee][Mm][Pp][Tt][Yy]|[Aa][Rr][Cc][Hh][Ii][Vv][Ee]|[Oo][Rr][Pp][Hh][Aa][Nn])$
                type: string
              mode:
                description: Plan lists the changes in status.pendingChanges and makes
                  none. Reference only delivers the Secrets of quayRobots. The default
                  is Apply.
                maxLength: 32
                pattern: one of Apply, Plan, Reference ^|^([Aa][Pp][Pp][Ll][Yy]|[Pp][Ll][Aa][Nn]|[Rr][Ee][Ff][Ee][Rr][Ee][Nn][Cc][Ee])$
                type: string
              quayApplications:
                description: OAuth applications.
                items:
                  description: Application is an OAuth application.
                  properties:
                    application_uri:
                      description: The Ansible role's spelling of applicationUri.
                      maxLength: 255
                      type: string
                    applicationUri:
                      description: The application's home page.
                      maxLength: 255
                      type: string
                    avatar_email:
                      description: The Ansible role's spelling of avatarEmail.
                      maxLength: 255
                      type: string
                    avatarEmail:
                      description: The address whose avatar is shown.
                      maxLength: 255
                      type: string
                    description:
                      description: Shown to users who are asked to authorize it.
                      maxLength: 16384
                      type: string
                    name:
                      description: The application's name; any text.
                      maxLength: 255
                      minLength: 1
                      type: string
                    redirect_uri:
                      description: The Ansible role's spelling of redirectUri.
                      maxLength: 255
                      type: string
                    redirectUri:
                      description: The prefix of the URLs that Quay may redirect to.
                        It is cleared when this is dropped.
                      maxLength: 255
                      type: string
                    secret:
                      description: Delivers clientId and clientSecret in a Secret
                        in this resource's namespace.
                      properties:
                        name:
                          description: Name of the object.
                          maxLength: 253
                          pattern: one name of a-z and 0-9, with dots or - inside
                            ^|^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                          type: string
                      required:
                      - name
                      type: object
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: 'applicationUri and application_uri are one field: give
                      one'
                    rule: '!has(self.applicationUri) || !has(self.application_uri)'
                  - message: 'redirectUri and redirect_uri are one field: give one'
                    rule: '!has(self.redirectUri) || !has(self.redirect_uri)'
                  - message: 'avatarEmail and avatar_email are one field: give one'
                    rule: '!has(self.avatarEmail) || !has(self.avatar_email)'
                maxItems: 200
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              quayDefaultPerms:
                description: Grants that Quay copies onto each new repository, once,
                  when it is created.
                items:
                  description: DefaultPermission is a grant that Quay copies onto
                    each new repository.
                  properties:
                    creator:
                      description: Limits the grant to repositories that this user
                        creates. A user with the name of a robot or team is written
                        "user/<name>".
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
                      description: The user, team or robot. A robot may also be given
                        as "<organization>+<name>" with type user.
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
                      description: The default is user. It must be given if the name
                        is also that of a robot or team.
                      maxLength: 32
                      pattern: one of user, team, robot ^|^([Uu][Ss][Ee][Rr]|[Tt][Ee][Aa][Mm]|[Rr][Oo][Bb][Oo][Tt])$
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 500
                type: array
                x-kubernetes-list-type: atomic
              quayImmutability:
                description: Immutability policies for every repository.
                items:
                  description: ImmutabilityPolicy has Quay protect tags from change
                    and deletion. Removing the policy does not free the tags that
                    it has marked.
                  properties:
                    behavior:
                      description: The Ansible role's spelling of tagPatternMatches.
                      maxLength: 32
                      pattern: one of matching_immutable, not_matching_immutable ^|^([Mm][Aa][Tt][Cc][Hh][Ii][Nn][Gg]_[Ii][Mm][Mm][Uu][Tt][Aa][Bb][Ll][Ee]|[Nn][Oo][Tt]_[Mm][Aa][Tt][Cc][Hh][Ii][Nn][Gg]_[Ii][Mm][Mm][Uu][Tt][Aa][Bb][Ll][Ee])$
                      type: string
                    tag_pattern:
                      description: The Ansible role's spelling of tagPattern.
                      maxLength: 256
                      pattern: a regular expression that is not blank, such as v.*
                        ^|\S
                      type: string
                    tagPattern:
                      description: A regular expression, in Python's syntax, that
                        must match the whole tag, such as v.* or stable|lts. It is
                        required.
                      maxLength: 256
                      pattern: a regular expression that is not blank, such as v.*
                        ^|\S
                      type: string
                    tagPatternMatches:
                      description: false protects the tags that do not match. The
                        default is true.
                      type: boolean
                  type: object
                  x-kubernetes-validations:
                  - message: 'tagPattern is required; tagPattern and tag_pattern are
                      one field: give one'
                    rule: has(self.tagPattern) != has(self.tag_pattern)
                  - message: 'tagPatternMatches and behavior are one field: give one'
                    rule: '!has(self.tagPatternMatches) || !has(self.behavior)'
                maxItems: 50
                type: array
                x-kubernetes-list-type: atomic
              quayMirror:
                description: Mirrors a whole namespace of another registry.
                properties:
                  credentialsSecretRef:
                    description: A Secret with the keys username and password, or
                      a pull Secret with an entry for the source. They are sent to
                      Quay only when they change.
                    properties:
                      name:
                        description: Name of the object.
                        maxLength: 253
                        pattern: one name of a-z and 0-9, with dots or - inside ^|^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                  enabled:
                    description: false pauses the mirror. The default is true.
                    type: boolean
                  interval:
                    description: The time between syncs; at least 1m. A mirror is
                      created with 1d.
                    maxLength: 32
                    pattern: a period in whole numbers of s, m, h, d, w or y, such
                      as 90m, 1d12h or 2 weeks, or a number of seconds ^|^ *([0-9]+
                      *|([0-9]+ *([Ss](ec(ond)?s?)?|m|[Mm]in(ute)?s?|[Hh]((ou)?rs?)?|[Dd](ays?)?|[Ww](eeks?)?|[Yy](ears?)?)
                      *)+)$
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: write a period such as 90s, 12h or 2w, or a number
                        of seconds that is not negative
                      rule: type(self) in [string] || self >= 0
                  namespace:
                    description: The organization or project to copy.
                    maxLength: 255
                    minLength: 1
                    type: string
                  proxy:
                    description: The proxies that Quay reaches the source through.
                      They are cleared when this is dropped.
                    properties:
                      httpProxy:
                        description: The proxy for plain HTTP.
                        maxLength: 1024
                        type: string
                      httpsProxy:
                        description: The proxy for HTTPS.
                        maxLength: 1024
                        type: string
                      noProxy:
                        description: Hosts to reach directly, separated by commas.
                        maxLength: 4096
                        type: string
                    type: object
                  repositories:
                    description: The repositories to copy, as globs; an entry may
                      hold several, with commas. [] copies all, as a new mirror does.
                    items:
                      maxLength: 255
                      minLength: 1
                      type: string
                    maxItems: 200
                    type: array
                    x-kubernetes-list-type: atomic
                  robot:
                    description: The robot of this organization that pushes the mirrored
                      images.
                    maxLength: 255
                    minLength: 2
                    pattern: one name of a-z and 0-9, with single dots, _ or - inside;
                      a robot may be organization+name ^|^([a-z0-9]+([._-][a-z0-9]+)*\+)?[a-z0-9]+([._-][a-z0-9]+)*$
                    type: string
                  startAt:
                    description: The time of the first sync; later ones follow at
                      whole intervals from it. It is sent to Quay only when it changes.
                      Without it, a new mirror runs at once.
                    maxLength: 64
                    type: string
                  timeout:
                    description: 'How long one copy may take: 5m or more for a repository
                      (from Quay 3.15), 30s to 1h for an organization.'
                    maxLength: 32
                    pattern: a period in whole numbers of s, m, h, d, w or y, such
                      as 90m, 1d12h or 2 weeks, or a number of seconds ^|^ *([0-9]+
                      *|([0-9]+ *([Ss](ec(ond)?s?)?|m|[Mm]in(ute)?s?|[Hh]((ou)?rs?)?|[Dd](ays?)?|[Ww](eeks?)?|[Yy](ears?)?)
                      *)+)$
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: write a period such as 90s, 12h or 2w, or a number
                        of seconds that is not negative
                      rule: type(self) in [string] || self >= 0
                  type:
                    description: The kind of source registry. Quay cannot change it
                      once the organization has repositories.
                    maxLength: 32
                    pattern: one of quay, harbor ^|^([Qq][Uu][Aa][Yy]|[Hh][Aa][Rr][Bb][Oo][Rr])$
                    type: string
                  url:
                    description: The source registry's URL, with its scheme.
                    maxLength: 2048
                    pattern: a URL with its scheme and without credentials, such as
                      https://quay.example.com ^|^ *https?://[^@\s]+ *$
                    type: string
                  verifyTLS:
                    description: Whether Quay checks the source's certificate. A mirror
                      is created with true, and gets it again when false is dropped.
                    type: boolean
                  visibility:
                    description: The visibility of the copies; a change also applies
                      to those that exist. A mirror is created with private, and gets
                      it again when public is dropped.
                    maxLength: 32
                    pattern: one of public, private ^|^([Pp][Uu][Bb][Ll][Ii][Cc]|[Pp][Rr][Ii][Vv][Aa][Tt][Ee])$
                    type: string
                required:
                - namespace
                - robot
                - type
                - url
                type: object
              quayOrgEmail:
                description: The organization's e-mail address.
                maxLength: 255
                pattern: one e-mail address, such as team@example.com ^|^\s*([^@\s]+@[^@\s]+)?\s*$
                type: string
              quayOrgName:
                description: The organization's name in Quay. The default is metadata.name.
                  It cannot change.
                maxLength: 255
                minLength: 2
                pattern: one name of a-z and 0-9, with single dots, _ or - inside
                  ^|^[a-z0-9]+([._-][a-z0-9]+)*$
                type: string
              quayProxyCache:
                description: Makes the organization a pull-through cache of another
                  registry.
                properties:
                  credentialsSecretRef:
                    description: A Secret with the keys username and password, or
                      a pull Secret with an entry for the source. They are sent to
                      Quay only when they change.
                    properties:
                      name:
                        description: Name of the object.
                        maxLength: 253
                        pattern: one name of a-z and 0-9, with dots or - inside ^|^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                  expiration:
                    description: How long an unused tag stays cached. Quay's default
                      is 1d.
                    maxLength: 32
                    pattern: a period in whole numbers of s, m, h, d, w or y, such
                      as 90m, 1d12h or 2 weeks, or a number of seconds ^|^ *([0-9]+
                      *|([0-9]+ *([Ss](ec(ond)?s?)?|m|[Mm]in(ute)?s?|[Hh]((ou)?rs?)?|[Dd](ays?)?|[Ww](eeks?)?|[Yy](ears?)?)
                      *)+)$
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: write a period such as 90s, 12h or 2w, or a number
                        of seconds that is not negative
                      rule: type(self) in [string] || self >= 0
                  insecure:
                    description: Reach the registry over plain HTTP. Quay's default
                      is false, which applies again when true is dropped.
                    type: boolean
                  registry:
                    description: The upstream registry, as host[:port][/namespace],
                      without a scheme.
                    maxLength: 255
                    pattern: a registry without its scheme, such as docker.io or quay.io/team
                      ^|^ *[-.a-zA-Z0-9]+(:[0-9]+)?(/[-._/a-zA-Z0-9]*)? *$
                    type: string
                required:
                - registry
                type: object
              quayPrune:
                description: 'Auto-prune policies for every repository. A given list
                  is exact: [] removes all.'
                items:
                  description: PrunePolicy has Quay delete old tags. An unknown or
                    null key is refused, because a lost pattern would widen the policy
                    to every tag.
                  properties:
                    method:
                      description: tags keeps the newest tags; date deletes tags older
                        than a period.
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
                      description: false limits the policy to the tags that do not
                        match. The default is true.
                      nullable: true
                      type: boolean
                    value:
                      anyOf:
                      - type: integer
                      - type: string
                      description: For tags, how many to keep. For date, an age with
                        one unit, such as 36h or 2 weeks.
                      pattern: a number of tags above 0, such as 20, or an age with
                        one unit of s, m, h, d, w or y, such as 36h or 2 weeks ^|^
                        *[1-9][0-9]{0,8} *([Ss](ec(ond)?s?)?|m|[Mm]in(ute)?s?|[Hh]((ou)?rs?)?|[Dd](ays?)?|[Ww](eeks?)?|[Yy](ears?)?)?$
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
                  - message: 'tagPatternMatches and tag_pattern_matches are one field:
                      give one'
                    rule: '!has(self.tagPatternMatches) || !has(self.tag_pattern_matches)'
                maxItems: 50
                type: array
                x-kubernetes-list-type: atomic
              quayQuota:
                description: The storage quota. This needs a superuser.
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
              quayQuotaNotifications:
                description: Notifications of the quota's events.
                items:
                  description: QuotaNotification has Quay report that the organization's
                    quota is nearly or wholly used.
                  properties:
                    email:
                      description: 'Not needed: Quay stores it and ignores it. Mail
                        goes to the organization''s address, or else to its admins.'
                      maxLength: 255
                      pattern: one e-mail address, such as team@example.com ^|^[^@\s]+@[^@\s]+$
                      type: string
                    event:
                      description: 'What to report: quota_warning at the quota''s
                        warningPercent, quota_error at its rejectPercent.'
                      maxLength: 32
                      pattern: one of quota_warning, quota_error ^|^([Qq][Uu][Oo][Tt][Aa]_[Ww][Aa][Rr][Nn][Ii][Nn][Gg]|[Qq][Uu][Oo][Tt][Aa]_[Ee][Rr][Rr][Oo][Rr])$
                      type: string
                    method:
                      description: How to deliver it.
                      maxLength: 32
                      pattern: one of webhook, slack, email, quay_notification ^|^([Ww][Ee][Bb][Hh][Oo][Oo][Kk]|[Ss][Ll][Aa][Cc][Kk]|[Ee][Mm][Aa][Ii][Ll]|[Qq][Uu][Aa][Yy]_[Nn][Oo][Tt][Ii][Ff][Ii][Cc][Aa][Tt][Ii][Oo][Nn])$
                      type: string
                    target:
                      description: Who is notified inside Quay.
                      properties:
                        kind:
                          description: The kind of recipient.
                          maxLength: 32
                          pattern: one of user, team, org ^|^([Uu][Ss][Ee][Rr]|[Tt][Ee][Aa][Mm]|[Oo][Rr][Gg])$
                          type: string
                        name:
                          description: Its name.
                          maxLength: 255
                          minLength: 2
                          pattern: one name or e-mail address, without spaces or commas
                            ^|^([A-Za-z0-9._@'-]|[^\x00-\x7f])+$
                          type: string
                      required:
                      - kind
                      - name
                      type: object
                    template:
                      description: A JSON template for a webhook's body.
                      maxLength: 16384
                      type: string
                    title:
                      description: 'Identifies the notification: any other with this
                        title on the organization is replaced.'
                      maxLength: 255
                      minLength: 1
                      type: string
                    url:
                      description: 'Where to post. Anyone who can read this resource
                        can read it: prefer urlSecretRef.'
                      maxLength: 2048
                      pattern: a URL that starts with https:// or http://, without
                        spaces ^|^https?://\S+$
                      type: string
                    urlSecretRef:
                      description: Where to read the URL.
                      properties:
                        key:
                          description: Key in the Secret's data.
                          maxLength: 253
                          pattern: a key of letters, digits, dots, _ and - ^|^[-._a-zA-Z0-9]+$
                          type: string
                        name:
                          description: Name of the object.
                          maxLength: 253
                          pattern: one name of a-z and 0-9, with dots or - inside
                            ^|^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                          type: string
                      required:
                      - key
                      - name
                      type: object
                  required:
                  - event
                  - method
                  - title
                  type: object
                  x-kubernetes-validations:
                  - message: methods webhook and slack, and no others, take exactly
                      one of url and urlSecretRef
                    rule: 'self.method.lowerAscii() in [''webhook'',''slack''] ? has(self.url)
                      != has(self.urlSecretRef) : !has(self.url) && !has(self.urlSecretRef)'
                  - message: only method email takes email
                    rule: self.method.lowerAscii() == 'email' || !has(self.email)
                  - message: method quay_notification, and no other, takes target
                    rule: (self.method.lowerAscii() == 'quay_notification') == has(self.target)
                  - message: only method webhook takes template
                    rule: self.method.lowerAscii() == 'webhook' || !has(self.template)
                maxItems: 20
                type: array
                x-kubernetes-list-map-keys:
                - title
                x-kubernetes-list-type: map
              quayRepositories:
                description: Repositories. One that leaves the list is deleted only
                  if it holds no image.
                items:
                  description: Repository is an image repository.
                  properties:
                    auto_prune_method:
                      description: The Ansible role's spelling of autoPruneMethod.
                      maxLength: 32
                      pattern: one of tags, date, none ^|^([Tt][Aa][Gg][Ss]|[Dd][Aa][Tt][Ee]|[Nn][Oo][Nn][Ee])$
                      type: string
                    auto_prune_value:
                      anyOf:
                      - type: integer
                      - type: string
                      description: The Ansible role's spelling of autoPruneValue.
                      pattern: a number of tags above 0, such as 20, or an age with
                        one unit of s, m, h, d, w or y, such as 36h or 2 weeks ^|^(
                        *[1-9][0-9]{0,8} *([Ss](ec(ond)?s?)?|m|[Mm]in(ute)?s?|[Hh]((ou)?rs?)?|[Dd](ays?)?|[Ww](eeks?)?|[Yy](ears?)?)?)?$
                      x-kubernetes-int-or-string: true
                    autoPruneMethod:
                      description: With autoPruneValue, an older spelling of one prune
                        entry. none removes all the repository's policies.
                      maxLength: 32
                      pattern: one of tags, date, none ^|^([Tt][Aa][Gg][Ss]|[Dd][Aa][Tt][Ee]|[Nn][Oo][Nn][Ee])$
                      type: string
                    autoPruneValue:
                      anyOf:
                      - type: integer
                      - type: string
                      description: The value for autoPruneMethod.
                      pattern: a number of tags above 0, such as 20, or an age with
                        one unit of s, m, h, d, w or y, such as 36h or 2 weeks ^|^(
                        *[1-9][0-9]{0,8} *([Ss](ec(ond)?s?)?|m|[Mm]in(ute)?s?|[Hh]((ou)?rs?)?|[Dd](ays?)?|[Ww](eeks?)?|[Yy](ears?)?)?)?$
                      x-kubernetes-int-or-string: true
                    description:
                      description: A description, in Markdown.
                      maxLength: 65535
                      type: string
                    immutability:
                      description: Immutability policies.
                      items:
                        description: ImmutabilityPolicy has Quay protect tags from
                          change and deletion. Removing the policy does not free the
                          tags that it has marked.
                        properties:
                          behavior:
                            description: The Ansible role's spelling of tagPatternMatches.
                            maxLength: 32
                            pattern: one of matching_immutable, not_matching_immutable
                              ^|^([Mm][Aa][Tt][Cc][Hh][Ii][Nn][Gg]_[Ii][Mm][Mm][Uu][Tt][Aa][Bb][Ll][Ee]|[Nn][Oo][Tt]_[Mm][Aa][Tt][Cc][Hh][Ii][Nn][Gg]_[Ii][Mm][Mm][Uu][Tt][Aa][Bb][Ll][Ee])$
                            type: string
                          tag_pattern:
                            description: The Ansible role's spelling of tagPattern.
                            maxLength: 256
                            pattern: a regular expression that is not blank, such
                              as v.* ^|\S
                            type: string
                          tagPattern:
                            description: A regular expression, in Python's syntax,
                              that must match the whole tag, such as v.* or stable|lts.
                              It is required.
                            maxLength: 256
                            pattern: a regular expression that is not blank, such
                              as v.* ^|\S
                            type: string
                          tagPatternMatches:
                            description: false protects the tags that do not match.
                              The default is true.
                            type: boolean
                        type: object
                        x-kubernetes-validations:
                        - message: 'tagPattern is required; tagPattern and tag_pattern
                            are one field: give one'
                          rule: has(self.tagPattern) != has(self.tag_pattern)
                        - message: 'tagPatternMatches and behavior are one field:
                            give one'
                          rule: '!has(self.tagPatternMatches) || !has(self.behavior)'
                      maxItems: 20
                      type: array
                      x-kubernetes-list-type: atomic
                    mirror:
                      description: Copies tags from another registry. It implies repoState
                        MIRROR and a write grant for its robot.
                      properties:
                        architectures:
                          description: 'The architectures to copy, from Quay 3.17:
                            amd64, arm64, ppc64le and s390x. [] copies all, as a new
                            mirror does.'
                          items:
                            maxLength: 255
                            pattern: amd64, arm64, ppc64le or s390x, or several with
                              commas ^|^ *((linux/)?(amd64|AMD64|x86_64|arm64|ARM64|aarch64|ppc64le|s390x)([
                              ,]+|$))+$
                            type: string
                          maxItems: 16
                          type: array
                          x-kubernetes-list-type: atomic
                        credentialsSecretRef:
                          description: A Secret with the keys username and password,
                            or a pull Secret with an entry for the source. They are
                            sent to Quay only when they change.
                          properties:
                            name:
                              description: Name of the object.
                              maxLength: 253
                              pattern: one name of a-z and 0-9, with dots or - inside
                                ^|^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                              type: string
                          required:
                          - name
                          type: object
                        enabled:
                          description: false pauses the mirror. The default is true.
                          type: boolean
                        interval:
                          description: The time between syncs; at least 1m. A mirror
                            is created with 1d.
                          maxLength: 32
                          pattern: a period in whole numbers of s, m, h, d, w or y,
                            such as 90m, 1d12h or 2 weeks, or a number of seconds
                            ^|^ *([0-9]+ *|([0-9]+ *([Ss](ec(ond)?s?)?|m|[Mm]in(ute)?s?|[Hh]((ou)?rs?)?|[Dd](ays?)?|[Ww](eeks?)?|[Yy](ears?)?)
                            *)+)$
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                          - message: write a period such as 90s, 12h or 2w, or a number
                              of seconds that is not negative
                            rule: type(self) in [string] || self >= 0
                        proxy:
                          description: The proxies that Quay reaches the source through.
                            They are cleared when this is dropped.
                          properties:
                            httpProxy:
                              description: The proxy for plain HTTP.
                              maxLength: 1024
                              type: string
                            httpsProxy:
                              description: The proxy for HTTPS.
                              maxLength: 1024
                              type: string
                            noProxy:
                              description: Hosts to reach directly, separated by commas.
                              maxLength: 4096
                              type: string
                          type: object
                        robot:
                          description: The robot of this organization that pushes
                            the mirrored images.
                          maxLength: 255
                          minLength: 2
                          pattern: one name of a-z and 0-9, with single dots, _ or
                            - inside; a robot may be organization+name ^|^([a-z0-9]+([._-][a-z0-9]+)*\+)?[a-z0-9]+([._-][a-z0-9]+)*$
                          type: string
                        source:
                          description: The repository to copy, as host[:port]/path,
                            without a scheme or tag.
                          maxLength: 255
                          pattern: a repository with its registry and without a scheme
                            or tag, such as docker.io/library/nginx ^|^ *[-.a-zA-Z0-9]+(:[0-9]+)?/[-._/a-zA-Z0-9]+
                            *$
                          type: string
                        startAt:
                          description: The time of the first sync; later ones follow
                            at whole intervals from it. It is sent to Quay only when
                            it changes. Without it, a new mirror runs at once.
                          maxLength: 64
                          type: string
                        tags:
                          description: The tags to copy, as globs such as "v1.*";
                            an entry may hold several, with commas. Quay deletes the
                            repository's other tags.
                          items:
                            maxLength: 255
                            minLength: 1
                            type: string
                          maxItems: 200
                          minItems: 1
                          type: array
                          x-kubernetes-list-type: atomic
                        timeout:
                          description: 'How long one copy may take: 5m or more for
                            a repository (from Quay 3.15), 30s to 1h for an organization.'
                          maxLength: 32
                          pattern: a period in whole numbers of s, m, h, d, w or y,
                            such as 90m, 1d12h or 2 weeks, or a number of seconds
                            ^|^ *([0-9]+ *|([0-9]+ *([Ss](ec(ond)?s?)?|m|[Mm]in(ute)?s?|[Hh]((ou)?rs?)?|[Dd](ays?)?|[Ww](eeks?)?|[Yy](ears?)?)
                            *)+)$
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                          - message: write a period such as 90s, 12h or 2w, or a number
                              of seconds that is not negative
                            rule: type(self) in [string] || self >= 0
                        unsignedImages:
                          description: Whether unsigned images are copied too. Dropping
                            true ends that.
                          type: boolean
                        verifyTLS:
                          description: Whether Quay checks the source's certificate.
                            A mirror is created with true, and gets it again when
                            false is dropped.
                          type: boolean
                      required:
                      - robot
                      - source
                      - tags
                      type: object
                    name:
                      description: The repository's name, which may have several parts,
                        as in "tools/linter".
                      maxLength: 255
                      pattern: a name of a-z and 0-9, with dots, _, - or / inside,
                        such as tools/linter ^|^[a-z0-9][._a-z0-9-]*(/[a-z0-9][._a-z0-9-]*)*$
                      type: string
                      x-kubernetes-validations:
                      - message: Quay reads the end of this name as one of its own
                          routes
                        optionalOldSelf: true
                        rule: oldSelf.hasValue() || !self.matches('/(tag|logs|aggregatelogs|mirror|build|trigger|tokens|notification|changestate|authorizedemail)$')
                      - message: Quay reads the end of this name as one of its own
                          routes
                        optionalOldSelf: true
                        rule: oldSelf.hasValue() || !self.matches('/((autoprune|immutability)policy|permissions/(user|team))(/[^/]+)?$')
                      - message: Quay reads this name as an item of another repository
                        optionalOldSelf: true
                        rule: oldSelf.hasValue() || !self.matches('/((tag|build|trigger|tokens|notification)/[^/]+|trigger/[^/]+/fields)$')
                    notifications:
                      description: Notifications of the repository's events.
                      items:
                        description: Notification has Quay report an event on a repository.
                        properties:
                          days:
                            description: How many days before an image expires to
                              report it.
                            pattern: a number of days, such as 7 or 7d ^|^ *[1-9][0-9]{0,3}
                              *([Dd](ays?)?)? *$
                            x-kubernetes-int-or-string: true
                            x-kubernetes-validations:
                            - message: write a number of days from 1 to 36500
                              rule: type(self) in [string] || self >= 1 && self <=
                                36500
                          email:
                            description: The recipient, who must have confirmed the
                              address for this repository in Quay.
                            maxLength: 255
                            pattern: one e-mail address, such as team@example.com
                              ^|^[^@\s]+@[^@\s]+$
                            type: string
                          event:
                            description: What to report.
                            maxLength: 32
                            pattern: one of repo_push, repo_mirror_sync_started, repo_mirror_sync_success,
                              repo_mirror_sync_failed, vulnerability_found, repo_image_expiry,
                              build_queued, build_start, build_success, build_failure,
                              build_cancelled ^|^([Rr][Ee][Pp][Oo]_[Pp][Uu][Ss][Hh]|[Rr][Ee][Pp][Oo]_[Mm][Ii][Rr][Rr][Oo][Rr]_[Ss][Yy][Nn][Cc]_[Ss][Tt][Aa][Rr][Tt][Ee][Dd]|[Rr][Ee][Pp][Oo]_[Mm][Ii][Rr][Rr][Oo][Rr]_[Ss][Yy][Nn][Cc]_[Ss][Uu][Cc][Cc][Ee][Ss][Ss]|[Rr][Ee][Pp][Oo]_[Mm][Ii][Rr][Rr][Oo][Rr]_[Ss][Yy][Nn][Cc]_[Ff][Aa][Ii][Ll][Ee][Dd]|[Vv][Uu][Ll][Nn][Ee][Rr][Aa][Bb][Ii][Ll][Ii][Tt][Yy]_[Ff][Oo][Uu][Nn][Dd]|[Rr][Ee][Pp][Oo]_[Ii][Mm][Aa][Gg][Ee]_[Ee][Xx][Pp][Ii][Rr][Yy]|[Bb][Uu][Ii][Ll][Dd]_[Qq][Uu][Ee][Uu][Ee][Dd]|[Bb][Uu][Ii][Ll][Dd]_[Ss][Tt][Aa][Rr][Tt]|[Bb][Uu][Ii][Ll][Dd]_[Ss][Uu][Cc][Cc][Ee][Ss][Ss]|[Bb][Uu][Ii][Ll][Dd]_[Ff][Aa][Ii][Ll][Uu][Rr][Ee]|[Bb][Uu][Ii][Ll][Dd]_[Cc][Aa][Nn][Cc][Ee][Ll][Ll][Ee][Dd])$
                            type: string
                          level:
                            description: The least severe vulnerability to report.
                            pattern: critical, high, medium, low, negligible or unknown,
                              or 0 to 5 for these ^|^([0-5]|[Cc]ritical|[Hh]igh|[Mm]edium|[Ll]ow|[Nn]egligible|[Uu]nknown|CRITICAL|HIGH|MEDIUM|LOW|NEGLIGIBLE|UNKNOWN)$
                            x-kubernetes-int-or-string: true
                            x-kubernetes-validations:
                            - message: write critical, high, medium, low, negligible
                                or unknown, or 0 to 5 for these
                              rule: type(self) in [string] || self >= 0 && self <=
                                5
                          method:
                            description: How to deliver it.
                            maxLength: 32
                            pattern: one of webhook, slack, email, quay_notification
                              ^|^([Ww][Ee][Bb][Hh][Oo][Oo][Kk]|[Ss][Ll][Aa][Cc][Kk]|[Ee][Mm][Aa][Ii][Ll]|[Qq][Uu][Aa][Yy]_[Nn][Oo][Tt][Ii][Ff][Ii][Cc][Aa][Tt][Ii][Oo][Nn])$
                            type: string
                          refRegex:
                            description: Limits a build event to the git refs that
                              match.
                            maxLength: 1024
                            type: string
                          target:
                            description: Who is notified inside Quay.
                            properties:
                              kind:
                                description: The kind of recipient.
                                maxLength: 32
                                pattern: one of user, team, org ^|^([Uu][Ss][Ee][Rr]|[Tt][Ee][Aa][Mm]|[Oo][Rr][Gg])$
                                type: string
                              name:
                                description: Its name.
                                maxLength: 255
                                minLength: 2
                                pattern: one name or e-mail address, without spaces
                                  or commas ^|^([A-Za-z0-9._@'-]|[^\x00-\x7f])+$
                                type: string
                            required:
                            - kind
                            - name
                            type: object
                          template:
                            description: A JSON template for a webhook's body.
                            maxLength: 16384
                            type: string
                          title:
                            description: 'Identifies the notification: any other with
                              this title on the repository is replaced.'
                            maxLength: 255
                            minLength: 1
                            type: string
                          url:
                            description: 'Where to post. Anyone who can read this
                              resource can read it: prefer urlSecretRef.'
                            maxLength: 2048
                            pattern: a URL that starts with https:// or http://, without
                              spaces ^|^https?://\S+$
                            type: string
                          urlSecretRef:
                            description: Where to read the URL.
                            properties:
                              key:
                                description: Key in the Secret's data.
                                maxLength: 253
                                pattern: a key of letters, digits, dots, _ and - ^|^[-._a-zA-Z0-9]+$
                                type: string
                              name:
                                description: Name of the object.
                                maxLength: 253
                                pattern: one name of a-z and 0-9, with dots or - inside
                                  ^|^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                                type: string
                            required:
                            - key
                            - name
                            type: object
                        required:
                        - event
                        - method
                        - title
                        type: object
                        x-kubernetes-validations:
                        - message: methods webhook and slack, and no others, take
                            exactly one of url and urlSecretRef
                          rule: 'self.method.lowerAscii() in [''webhook'',''slack'']
                            ? has(self.url) != has(self.urlSecretRef) : !has(self.url)
                            && !has(self.urlSecretRef)'
                        - message: method email, and no other, takes email
                          rule: (self.method.lowerAscii() == 'email') == has(self.email)
                        - message: method quay_notification, and no other, takes target
                          rule: (self.method.lowerAscii() == 'quay_notification')
                            == has(self.target)
                        - message: only method webhook takes template
                          rule: self.method.lowerAscii() == 'webhook' || !has(self.template)
                        - message: event repo_image_expiry, and no other, takes days
                          rule: (self.event.lowerAscii() == 'repo_image_expiry') ==
                            has(self.days)
                        - message: only event vulnerability_found takes level
                          rule: self.event.lowerAscii() == 'vulnerability_found' ||
                            !has(self.level)
                        - message: only build events take refRegex
                          rule: self.event.lowerAscii().startsWith('build_') || !has(self.refRegex)
                      maxItems: 20
                      type: array
                      x-kubernetes-list-map-keys:
                      - title
                      x-kubernetes-list-type: map
                    perms:
                      description: Grants on the repository.
                      items:
                        description: Permission grants a role on a repository.
                        properties:
                          expiresAt:
                            description: From this time the entry counts as having
                              left the spec. A date alone means its start in UTC.
                            maxLength: 64
                            pattern: a date such as 2030-01-31, or a time with its
                              zone, such as 2030-01-31T18:00:00Z ^|^( *[0-9]{4}-[0-9]{2}-[0-9]{2}([Tt
                              ].*([Zz]|UTC|utc|[+-][0-9]{2}:?[0-9]{2}))? *)?$
                            type: string
                          name:
                            description: The user, team or robot. A robot may also
                              be given as "<organization>+<name>" with type user.
                            maxLength: 255
                            minLength: 2
                            pattern: one name or e-mail address, without spaces or
                              commas; a robot may be organization+name ^|^([a-z0-9]+([._-][a-z0-9]+)*\+[a-z0-9]+([._-][a-z0-9]+)*|([A-Za-z0-9._@'-]|[^\x00-\x7f])+)$
                            type: string
                          role:
                            description: The default is read.
                            maxLength: 32
                            pattern: one of read, write, admin ^|^([Rr][Ee][Aa][Dd]|[Ww][Rr][Ii][Tt][Ee]|[Aa][Dd][Mm][Ii][Nn])$
                            type: string
                          type:
                            description: The default is user. It must be given if
                              the name is also that of a robot or team.
                            maxLength: 32
                            pattern: one of user, team, robot ^|^([Uu][Ss][Ee][Rr]|[Tt][Ee][Aa][Mm]|[Rr][Oo][Bb][Oo][Tt])$
                            type: string
                        required:
                        - name
                        type: object
                      maxItems: 1000
                      type: array
                      x-kubernetes-list-type: atomic
                    prune:
                      description: 'Auto-prune policies. A given list is exact: []
                        removes all.'
                      items:
                        description: PrunePolicy has Quay delete old tags. An unknown
                          or null key is refused, because a lost pattern would widen
                          the policy to every tag.
                        properties:
                          method:
                            description: tags keeps the newest tags; date deletes
                              tags older than a period.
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
                            description: false limits the policy to the tags that
                              do not match. The default is true.
                            nullable: true
                            type: boolean
                          value:
                            anyOf:
                            - type: integer
                            - type: string
                            description: For tags, how many to keep. For date, an
                              age with one unit, such as 36h or 2 weeks.
                            pattern: a number of tags above 0, such as 20, or an age
                              with one unit of s, m, h, d, w or y, such as 36h or
                              2 weeks ^|^ *[1-9][0-9]{0,8} *([Ss](ec(ond)?s?)?|m|[Mm]in(ute)?s?|[Hh]((ou)?rs?)?|[Dd](ays?)?|[Ww](eeks?)?|[Yy](ears?)?)?$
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
                          rule: '!has(self.value) || type(self.value) == string ||
                            self.value > 0'
                        - message: 'tagPattern and tag_pattern are one field: give
                            one'
                          rule: '!has(self.tagPattern) || !has(self.tag_pattern)'
                        - message: 'tagPatternMatches and tag_pattern_matches are
                            one field: give one'
                          rule: '!has(self.tagPatternMatches) || !has(self.tag_pattern_matches)'
                      maxItems: 20
                      type: array
                      x-kubernetes-list-type: atomic
                    repo_state:
                      description: The Ansible role's spelling of repoState.
                      maxLength: 32
                      pattern: one of NORMAL, READ_ONLY, MIRROR ^|^([Nn][Oo][Rr][Mm][Aa][Ll]|[Rr][Ee][Aa][Dd]_[Oo][Nn][Ll][Yy]|[Mm][Ii][Rr][Rr][Oo][Rr])$
                      type: string
                    repoState:
                      description: READ_ONLY refuses all pushes, and MIRROR all but
                        the mirror's.
                      maxLength: 32
                      pattern: one of NORMAL, READ_ONLY, MIRROR ^|^([Nn][Oo][Rr][Mm][Aa][Ll]|[Rr][Ee][Aa][Dd]_[Oo][Nn][Ll][Yy]|[Mm][Ii][Rr][Rr][Oo][Rr])$
                      type: string
                    visibility:
                      description: A repository is created as private, and becomes
                        so again when public is dropped.
                      maxLength: 32
                      pattern: one of public, private ^|^([Pp][Uu][Bb][Ll][Ii][Cc]|[Pp][Rr][Ii][Vv][Aa][Tt][Ee])$
                      type: string
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: 'repoState and repo_state are one field: give one'
                    rule: '!has(self.repoState) || !has(self.repo_state)'
                  - message: 'autoPruneMethod and auto_prune_method are one field:
                      give one'
                    rule: '!has(self.autoPruneMethod) || !has(self.auto_prune_method)'
                  - message: 'autoPruneValue and auto_prune_value are one field: give
                      one'
                    rule: '!has(self.autoPruneValue) || !has(self.auto_prune_value)'
                  - message: a repository with a mirror must have repoState MIRROR,
                      or none
                    rule: '!has(self.mirror) || ((!has(self.repoState) || self.repoState.lowerAscii()
                      == ''mirror'') && (!has(self.repo_state) || self.repo_state.lowerAscii()
                      == ''mirror''))'
                maxItems: 2500
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              quayRepositoryPerms:
                description: Grants on many repositories. For a team or robot, prefer
                  its own access field.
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
                      description: The user, team or robot. A robot may also be given
                        as "<organization>+<name>" with type user.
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
                      description: The default is user. It must be given if the name
                        is also that of a robot or team.
                      maxLength: 32
                      pattern: one of user, team, robot ^|^([Uu][Ss][Ee][Rr]|[Tt][Ee][Aa][Mm]|[Rr][Oo][Bb][Oo][Tt])$
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
              quayRobots:
                description: Robot accounts.
                items:
                  description: Robot is a robot account.
                  properties:
                    access:
                      description: Its roles on the organization's repositories.
                      items:
                        description: Access gives its team or robot a role on many
                          repositories, now and as they are created. A repository's
                          own perms win over it.
                        properties:
                          expiresAt:
                            description: From this time the entry counts as having
                              left the spec. A date alone means its start in UTC.
                            maxLength: 64
                            pattern: a date such as 2030-01-31, or a time with its
                              zone, such as 2030-01-31T18:00:00Z ^|^( *[0-9]{4}-[0-9]{2}-[0-9]{2}([Tt
                              ].*([Zz]|UTC|utc|[+-][0-9]{2}:?[0-9]{2}))? *)?$
                            type: string
                          repositories:
                            description: A glob such as "release-*", or several with
                              commas. "*" also matches "/". The default is every repository.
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
                      description: What the robot is for. Quay cannot change it later;
                        a difference is reported.
                      maxLength: 255
                      type: string
                    expiresAt:
                      description: From this time the entry counts as having left
                        the spec. A date alone means its start in UTC.
                      maxLength: 64
                      pattern: a date such as 2030-01-31, or a time with its zone,
                        such as 2030-01-31T18:00:00Z ^|^( *[0-9]{4}-[0-9]{2}-[0-9]{2}([Tt
                        ].*([Zz]|UTC|utc|[+-][0-9]{2}:?[0-9]{2}))? *)?$
                      type: string
                    federations:
                      description: OIDC identities that may sign in as the robot.
                        A given list is exact.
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
                      description: The robot's name, as "ci" or "<organization>+ci".
                      maxLength: 255
                      minLength: 2
                      pattern: one name of a-z and 0-9, with single dots, _ or - inside;
                        a robot may be organization+name ^|^([a-z0-9]+([._-][a-z0-9]+)*\+)?[a-z0-9]+([._-][a-z0-9]+)*$
                      type: string
                    rotateEvery:
                      description: Replaces the token once it is this old. The old
                        token stops working at once, unless rotateOverlap is set.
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
                    rotateOverlap:
                      description: How long the old login still works after a rotation.
                        The user name then alternates. Dropping the field ends an
                        overlap at once.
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
                    secret:
                      description: Delivers the robot's token as a pull Secret in
                        this resource's namespace.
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
                          description: Keys beside .dockerconfigjson. A value may
                            hold $(registry), $(username) and $(password).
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
                          pattern: one name of a-z and 0-9, with dots or - inside
                            ^|^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                          type: string
                        scoped:
                          description: Makes the Secret's entries <host>/<organization>,
                            so that they do not collide with those of other Secrets
                            for the same registry.
                          type: boolean
                        serviceAccounts:
                          description: Service accounts to link the Secret to, now
                            or whenever they appear. "*" is every account in the namespace.
                          items:
                            maxLength: 253
                            pattern: one name of a-z and 0-9, with dots or - inside,
                              or "*" for every account ^|^(\*|[a-z0-9]([-.a-z0-9]*[a-z0-9])?)$
                            type: string
                          maxItems: 100
                          type: array
                          x-kubernetes-list-type: set
                      required:
                      - name
                      type: object
                    shareWith:
                      description: The other namespaces whose QuayPullSecrets may
                        have the robot's token. Omitted selects none, and {} selects
                        all.
                      properties:
                        matchExpressions:
                          description: matchExpressions is a list of label selector
                            requirements. The requirements are ANDed.
                          items:
                            description: |-
                              A label selector requirement is a selector that contains values, a key, and an operator that
                              relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector
                                  applies to.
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
                  - name
                  type: object
                maxItems: 1000
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              quaySecret:
                description: The Secret, in this namespace, that holds Quay's address
                  and the credentials.
                properties:
                  name:
                    description: Name of the object.
                    maxLength: 253
                    pattern: one name of a-z and 0-9, with dots or - inside ^|^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
              quayTagExpiration:
                description: 'How long a deleted tag can be restored. It must be one
                  of the registry''s options: by default 0s, 1d, 1w, 2w and 4w.'
                maxLength: 32
                pattern: a period in whole numbers of s, m, h, d, w or y, such as
                  90m, 1d12h or 2 weeks, or a number of seconds ^|^ *([0-9]+ *|([0-9]+
                  *([Ss](ec(ond)?s?)?|m|[Mm]in(ute)?s?|[Hh]((ou)?rs?)?|[Dd](ays?)?|[Ww](eeks?)?|[Yy](ears?)?)
                  *)+)$
                x-kubernetes-int-or-string: true
                x-kubernetes-validations:
                - message: write a period such as 90s, 12h or 2w, or a number of seconds
                    that is not negative
                  rule: type(self) in [string] || self >= 0
              quayTeams:
                description: Teams.
                items:
                  description: Team is a group of users and robots.
                  properties:
                    access:
                      description: Its roles on the organization's repositories.
                      items:
                        description: Access gives its team or robot a role on many
                          repositories, now and as they are created. A repository's
                          own perms win over it.
                        properties:
                          expiresAt:
                            description: From this time the entry counts as having
                              left the spec. A date alone means its start in UTC.
                            maxLength: 64
                            pattern: a date such as 2030-01-31, or a time with its
                              zone, such as 2030-01-31T18:00:00Z ^|^( *[0-9]{4}-[0-9]{2}-[0-9]{2}([Tt
                              ].*([Zz]|UTC|utc|[+-][0-9]{2}:?[0-9]{2}))? *)?$
                            type: string
                          repositories:
                            description: A glob such as "release-*", or several with
                              commas. "*" also matches "/". The default is every repository.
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
                        pattern: one name or e-mail address, without spaces or commas;
                          a robot may be organization+name ^|^([a-z0-9]+([._-][a-z0-9]+)*\+[a-z0-9]+([._-][a-z0-9]+)*|(user/)?([A-Za-z0-9._@'-]|[^\x00-\x7f])+)$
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
                            description: The users and groups that a RoleBinding in
                              this resource's namespace binds to the role of this
                              name, such as edit.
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
                      pattern: one name of a-z and 0-9, with single dots, _ or - inside
                        ^|^[a-z0-9]+([._-][a-z0-9]+)*$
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
                          description: An LDAP group, relative to the base DN, such
                            as "cn=devs,ou=groups".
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
                maxItems: 1000
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              quayUsers:
                description: User accounts to create. This needs a superuser. Users
                  are never deleted.
                items:
                  description: User is an account in Quay's own database. Its e-mail
                    and password are set only if this resource created it or, with
                    adoptionPolicy Adopt, took it on.
                  properties:
                    email:
                      description: The account's e-mail address.
                      maxLength: 255
                      pattern: one e-mail address, such as team@example.com ^|^\s*([^@\s]+@[^@\s]+)?\s*$
                      type: string
                    password:
                      description: 'Eight characters or more, without white space.
                        Anyone who can read this resource can read it: prefer passwordSecretRef.'
                      maxLength: 1024
                      type: string
                    passwordSecretRef:
                      description: Where to read the password. It is sent to Quay
                        only when it changes.
                      properties:
                        key:
                          description: Key in the Secret's data.
                          maxLength: 253
                          pattern: a key of letters, digits, dots, _ and - ^|^[-._a-zA-Z0-9]+$
                          type: string
                        name:
                          description: Name of the object.
                          maxLength: 253
                          pattern: one name of a-z and 0-9, with dots or - inside
                            ^|^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                          type: string
                      required:
                      - key
                      - name
                      type: object
                    username:
                      description: The account's name.
                      maxLength: 255
                      minLength: 2
                      pattern: one name of a-z and 0-9, with single dots, _ or - inside
                        ^|^[a-z0-9]+([._-][a-z0-9]+)*$
                      type: string
                  required:
                  - username
                  type: object
                  x-kubernetes-validations:
                  - message: password and passwordSecretRef exclude each other
                    rule: '!has(self.password) || !has(self.passwordSecretRef)'
                maxItems: 1000
                type: array
                x-kubernetes-list-map-keys:
                - username
                x-kubernetes-list-type: map
              safeguards:
                description: Protection against a bad commit.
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
              suspend:
                description: Stops all work on the organization. Deleting a suspended
                  resource orphans it.
                type: boolean
              takeOverFrom:
                description: Claims an organization whose marker names this owner,
                  as <owner-id>/<namespace>/<name>. A value works once.
                maxLength: 600
                pattern: 'the owner as its marker names it: owner-id/namespace/name
                  ^|^\S+/[^/\s]+/[^/\s]+$'
                type: string
              unmanagedAccess:
                description: What to do with access that no spec declares. The default
                  is Report, which lists it in status.unmanaged.
                maxLength: 32
                pattern: one of Report, Remove ^|^([Rr][Ee][Pp][Oo][Rr][Tt]|[Rr][Ee][Mm][Oo][Vv][Ee])$
                type: string
            type: object
            x-kubernetes-validations:
            - message: exactly one of quaySecret and connectionRef is required
              rule: has(self.quaySecret) != has(self.connectionRef)
            - message: quayMirror and quayProxyCache exclude each other
              rule: '!has(self.quayMirror) || !has(self.quayProxyCache)'
            - message: 'quayMirror and quayRepositories exclude each other: the mirror
                makes the repositories'
              rule: '!has(self.quayMirror) || !has(self.quayRepositories) || size(self.quayRepositories)
                == 0'
            - message: quayMirror and quayImmutability exclude each other
              rule: '!has(self.quayMirror) || !has(self.quayImmutability) || size(self.quayImmutability)
                == 0'
          status:
            default:
              observedGeneration: -1
            description: QuayOrganizationStatus is what the operator knows about an
              organization.
            properties:
              approvalCode:
                description: The value of the approve annotation that lets the waiting
                  changes go ahead.
                maxLength: 64
                type: string
              clusterUID:
                description: The UID of kube-system in the cluster where this resource
                  last held the organization.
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
              formerHost:
                description: The name that this registry had before, for as long as
                  quayRegistryHosts lists it.
                maxLength: 2048
                type: string
              host:
                description: The registry that the organization was claimed on. Nothing
                  is written to any other.
                maxLength: 2048
                type: string
              inventory:
                description: What the spec has put in Quay. Only what is listed here
                  is removed when it leaves the spec.
                items:
                  description: InventoryEntry lists items of one kind and one parent.
                  properties:
                    baseline:
                      description: Set if the connection's baseline declared them.
                      type: boolean
                    kind:
                      description: The kind of the items.
                      maxLength: 64
                      type: string
                    names:
                      description: Their names; none for a kind that a parent has
                        only one of.
                      items:
                        maxLength: 4096
                        type: string
                      maxItems: 20000
                      type: array
                      x-kubernetes-list-type: atomic
                    note:
                      description: 'What cannot be worked out from Quay: which of
                        several namesakes is meant, that a user was adopted, or a
                        keyed fingerprint of a write-only value.'
                      maxLength: 255
                      type: string
                    of:
                      description: The team, robot, user or repository that they belong
                        to; empty for the organization itself.
                      maxLength: 255
                      type: string
                    source:
                      description: The attached resource that declared them, as <namespace>/<name>.
                      maxLength: 320
                      type: string
                  required:
                  - kind
                  type: object
                maxItems: 50000
                type: array
                x-kubernetes-list-type: atomic
              keptRobots:
                description: The robots that were removed, and are kept without access.
                items:
                  description: KeptRobot is a robot that was removed and has no access,
                    but still exists.
                  properties:
                    deleteAfter:
                      description: When it will be deleted.
                      format: date-time
                      type: string
                    name:
                      description: The robot's short name.
                      maxLength: 255
                      type: string
                  required:
                  - deleteAfter
                  - name
                  type: object
                maxItems: 50000
                type: array
                x-kubernetes-list-type: atomic
              lastHandledReconcile:
                description: The value of the reconcile annotation that was last acted
                  on.
                maxLength: 256
                type: string
              mirrors:
                description: The first 100 declared mirrors, failed ones first.
                items:
                  description: MirrorStatus is the state of a mirror, as Quay reports
                    it.
                  properties:
                    repository:
                      description: The mirrored repository; empty for the organization's
                        mirror.
                      maxLength: 255
                      type: string
                    syncStatus:
                      description: Such as NEVER_RUN, SYNCING, SUCCESS or FAIL.
                      maxLength: 64
                      type: string
                  required:
                  - syncStatus
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
              mirrorsCount:
                description: The number of declared mirrors.
                format: int32
                type: integer
              observedGeneration:
                description: The generation that the operator last acted on; -1 until
                  it has.
                format: int64
                type: integer
              organization:
                description: The name of the claimed organization.
                maxLength: 255
                type: string
              ownership:
                description: How this resource came to hold the organization; empty
                  while it holds none.
                enum:
                - Creating
                - Created
                - Adopted
                type: string
              pendingChanges:
                description: The first 100 changes that wait for approval. In Plan
                  mode, the first 100 changes that Apply would make.
                items:
                  maxLength: 1024
                  type: string
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
              pendingChangesCount:
                description: The number of pending changes.
                format: int32
                type: integer
              policy:
                description: Set if the organization's connection has a baseline.
                properties:
                  approvalCode:
                    description: Set while the baseline's prune policies wait here
                      for this code on the connection.
                    maxLength: 64
                    type: string
                  connection:
                    description: The QuayConnection.
                    maxLength: 253
                    type: string
                  digest:
                    description: A digest of the baseline that the operator last acted
                      on; empty while a dropped policy is taken back.
                    maxLength: 64
                    type: string
                  lacks:
                    description: What the organization lacks of the baseline, or why
                      the operator cannot tell.
                    maxLength: 1024
                    type: string
                required:
                - connection
                type: object
              referred:
                description: What was last read in Reference mode.
                properties:
                  host:
                    description: The registry.
                    maxLength: 2048
                    type: string
                  owner:
                    description: A digest of the owner that the organization's marker
                      named.
                    maxLength: 64
                    type: string
                type: object
              refusedChanges:
                description: Changes that Quay did not keep, or that were undone when
                  it refused them. They are not tried at each resync.
                items:
                  description: RefusedChange is a change that is not tried again for
                    an hour, unless the spec or the reconcile annotation changes.
                  properties:
                    at:
                      description: When it was tried.
                      format: date-time
                      type: string
                    attempt:
                      description: A digest of the change and of the spec that asked
                        for it.
                      maxLength: 64
                      type: string
                    message:
                      description: What Quay did.
                      maxLength: 1024
                      type: string
                    reason:
                      description: The reason that it shows under.
                      maxLength: 64
                      type: string
                  required:
                  - at
                  - attempt
                  - message
                  - reason
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
              resourceUID:
                description: The UID of the resource that this status was written
                  for. Another means that the resource was restored from a backup.
                maxLength: 64
                type: string
              restoredAt:
                description: When the operator found the resource restored, or back
                  without its status. Attached resources have ten minutes from then
                  to follow.
                format: date-time
                type: string
              robots:
                description: The token of each declared robot.
                items:
                  description: RobotStatus follows a robot's token without holding
                    it.
                  properties:
                    created:
                      description: The robot is known to have been created for this
                        resource, not found in Quay.
                      type: boolean
                    name:
                      description: The robot's short name.
                      maxLength: 255
                      type: string
                    overlap:
                      description: Set while the login from before the last rotation
                        still works.
                      properties:
                        endsAt:
                          description: When it ends.
                          format: date-time
                          type: string
                        tokenFingerprint:
                          description: Tells the old token from others.
                          maxLength: 64
                          type: string
                      required:
                      - endsAt
                      - tokenFingerprint
                      type: object
                    reassigned:
                      description: The current token is known to the resource that
                        had the robot before, so it gets no access until it is replaced.
                      type: boolean
                    rotateAt:
                      description: When the current token is to be replaced, because
                        a namespace has lost its copy.
                      format: date-time
                      type: string
                    rotationPending:
                      description: The current token is to be replaced.
                      type: boolean
                    rotationRequest:
                      description: Identifies the last value of the rotate annotation
                        that named this robot.
                      maxLength: 64
                      type: string
                    tokenFingerprint:
                      description: Tells one token from the next.
                      maxLength: 64
                      type: string
                    tokenIssuedAt:
                      description: When the operator first saw the current token.
                      format: date-time
                      type: string
                    twin:
                      description: The short name of the robot's second account, which
                        it has for rotateOverlap.
                      maxLength: 255
                      type: string
                    twinInUse:
                      description: The current login is the twin's.
                      type: boolean
                    withdrawnFrom:
                      description: Those namespaces. The token stays if it is shared
                        with all of them again in time. Empty if they are more than
                        1,000.
                      items:
                        maxLength: 63
                        type: string
                      maxItems: 1000
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - name
                  - tokenIssuedAt
                  type: object
                maxItems: 20000
                type: array
                x-kubernetes-list-type: atomic
              safeguards:
                description: The safeguards in force. A value that nobody has written
                  is left out, and has its default.
                properties:
                  approved:
                    description: The removals that were approved, or were few enough,
                      and have yet to be made.
                    items:
                      maxLength: 16
                      type: string
                    maxItems: 200000
                    type: array
                    x-kubernetes-list-type: atomic
                  fewSince:
                    description: When the number of waiting removals fell to maxRemovals
                      or below. They go ahead shortly after, unless a revert takes
                      them back too.
                    format: date-time
                    type: string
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
                  quietSince:
                    description: Set while the spec asks for looser values. They apply
                      ten minutes later, unless something is removed or waits meanwhile.
                    format: date-time
                    type: string
                  recent:
                    description: The latest removals.
                    items:
                      description: RemovalBatch is the removals that one reconcile
                        began.
                      properties:
                        at:
                          description: When it began them.
                          format: date-time
                          type: string
                        items:
                          description: What it removed.
                          items:
                            maxLength: 16
                            type: string
                          maxItems: 200000
                          type: array
                          x-kubernetes-list-type: atomic
                        more:
                          description: How many more it removed than are listed.
                          format: int32
                          type: integer
                      required:
                      - at
                      - items
                      type: object
                    maxItems: 50000
                    type: array
                    x-kubernetes-list-type: atomic
                  usedApprovals:
                    description: The latest approval codes that were used. They do
                      not work again.
                    items:
                      maxLength: 64
                      type: string
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: atomic
                  waitingSince:
                    description: Since when removals have been waiting under maxRemovals.
                      The ten minutes in which earlier removals count end here.
                    format: date-time
                    type: string
                type: object
              specDigest:
                description: A digest of the spec that the conditions describe, apart
                  from suspend.
                maxLength: 64
                type: string
              unmanaged:
                description: The first 100 things in Quay that the spec does not declare.
                items:
                  maxLength: 1024
                  type: string
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
              unmanagedCount:
                description: The number of undeclared things.
                format: int32
                type: integer
              usedTakeOverFrom:
                description: The takeOverFrom under which this resource has held the
                  organization. That value does not work again.
                maxLength: 600
                type: string
              warnings:
                description: The first 100 differences from the spec that the operator
                  leaves on purpose, such as a pending invitation.
                items:
                  maxLength: 1024
                  type: string
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
              warningsCount:
                description: The number of warnings.
                format: int32
                type: integer
            type: object
        type: object
        x-kubernetes-validations:
        - fieldPath: .spec.quayOrgName
          message: quayOrgName cannot change
          rule: '!has(oldSelf.spec) || !has(self.spec) || (has(self.spec.quayOrgName)
            ? self.spec.quayOrgName : self.metadata.name) == (has(oldSelf.spec.quayOrgName)
            ? oldSelf.spec.quayOrgName : self.metadata.name)'
        - fieldPath: .spec
          message: spec is required
          optionalOldSelf: true
          rule: oldSelf.hasValue() || has(self.spec)
        - fieldPath: .spec.quayOrgName
          message: 'Quay refuses metadata.name as an organization''s name (one character,
            or "--"): set quayOrgName'
          optionalOldSelf: true
          rule: oldSelf.hasValue() || !has(self.spec) || has(self.spec.quayOrgName)
            || (size(self.metadata.name) > 1 && !self.metadata.name.contains('--'))
    served: true
    storage: true
    subresources:
      status: {}
