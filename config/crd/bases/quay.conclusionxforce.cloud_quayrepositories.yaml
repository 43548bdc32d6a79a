---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: quayrepositories.quay.conclusionxforce.cloud
spec:
  group: quay.conclusionxforce.cloud
  names:
    categories:
    - quay
    - quay-tenant
    kind: QuayRepository
    listKind: QuayRepositoryList
    plural: quayrepositories
    shortNames:
    - qrepo
    singular: quayrepository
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
        description: QuayRepository declares one repository of a QuayOrganization.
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
            description: QuayRepositorySpec describes a repository.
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
                pattern: a number of tags above 0, such as 20, or an age with one
                  unit of s, m, h, d, w or y, such as 36h or 2 weeks ^|^( *[1-9][0-9]{0,8}
                  *([Ss](ec(ond)?s?)?|m|[Mm]in(ute)?s?|[Hh]((ou)?rs?)?|[Dd](ays?)?|[Ww](eeks?)?|[Yy](ears?)?)?)?$
                x-kubernetes-int-or-string: true
              autoPruneMethod:
                description: With autoPruneValue, an older spelling of one prune entry.
                  none removes all the repository's policies.
                maxLength: 32
                pattern: one of tags, date, none ^|^([Tt][Aa][Gg][Ss]|[Dd][Aa][Tt][Ee]|[Nn][Oo][Nn][Ee])$
                type: string
              autoPruneValue:
                anyOf:
                - type: integer
                - type: string
                description: The value for autoPruneMethod.
                pattern: a number of tags above 0, such as 20, or an age with one
                  unit of s, m, h, d, w or y, such as 36h or 2 weeks ^|^( *[1-9][0-9]{0,8}
                  *([Ss](ec(ond)?s?)?|m|[Mm]in(ute)?s?|[Hh]((ou)?rs?)?|[Dd](ays?)?|[Ww](eeks?)?|[Yy](ears?)?)?)?$
                x-kubernetes-int-or-string: true
              deletionPolicy:
                description: |-
                  What deleting this resource does. Delete removes the repository with its images, DeleteIfEmpty (the default)
                  leaves it in Quay, without its managed grants, while it holds an image, and Orphan leaves it as it is.
                maxLength: 32
                pattern: one of Delete, DeleteIfEmpty, Orphan ^|^([Dd][Ee][Ll][Ee][Tt][Ee]|[Dd][Ee][Ll][Ee][Tt][Ee][Ii][Ff][Ee][Mm][Pp][Tt][Yy]|[Oo][Rr][Pp][Hh][Aa][Nn])$
                type: string
              description:
                description: A description, in Markdown.
                maxLength: 65535
                type: string
              immutability:
                description: Immutability policies.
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
                maxItems: 20
                type: array
                x-kubernetes-list-type: atomic
              mirror:
                description: Copies tags from another registry. It implies repoState
                  MIRROR and a write grant for its robot.
                properties:
                  architectures:
                    description: 'The architectures to copy, from Quay 3.17: amd64,
                      arm64, ppc64le and s390x. [] copies all, as a new mirror does.'
                    items:
                      maxLength: 255
                      pattern: amd64, arm64, ppc64le or s390x, or several with commas
                        ^|^ *((linux/)?(amd64|AMD64|x86_64|arm64|ARM64|aarch64|ppc64le|s390x)([
                        ,]+|$))+$
                      type: string
                    maxItems: 16
                    type: array
                    x-kubernetes-list-type: atomic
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
                    description: The robot of this organization that pushes the mirrored
                      images.
                    maxLength: 255
                    minLength: 2
                    pattern: one name of a-z and 0-9, with single dots, _ or - inside;
                      a robot may be organization+name ^|^([a-z0-9]+([._-][a-z0-9]+)*\+)?[a-z0-9]+([._-][a-z0-9]+)*$
                    type: string
                  source:
                    description: The repository to copy, as host[:port]/path, without
                      a scheme or tag.
                    maxLength: 255
                    pattern: a repository with its registry and without a scheme or
                      tag, such as docker.io/library/nginx ^|^ *[-.a-zA-Z0-9]+(:[0-9]+)?/[-._/a-zA-Z0-9]+
                      *$
                    type: string
                  startAt:
                    description: The time of the first sync; later ones follow at
                      whole intervals from it. It is sent to Quay only when it changes.
                      Without it, a new mirror runs at once.
                    maxLength: 64
                    type: string
                  tags:
                    description: The tags to copy, as globs such as "v1.*"; an entry
                      may hold several, with commas. Quay deletes the repository's
                      other tags.
                    items:
                      maxLength: 255
                      minLength: 1
                      type: string
                    maxItems: 200
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: atomic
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
                  unsignedImages:
                    description: Whether unsigned images are copied too. Dropping
                      true ends that.
                    type: boolean
                  verifyTLS:
                    description: Whether Quay checks the source's certificate. A mirror
                      is created with true, and gets it again when false is dropped.
                    type: boolean
                required:
                - robot
                - source
                - tags
                type: object
              name:
                description: The repository's name in Quay. The default is metadata.name.
                  It cannot change.
                maxLength: 255
                pattern: a name of a-z and 0-9, with dots, _, - or / inside, such
                  as tools/linter ^|^[a-z0-9][._a-z0-9-]*(/[a-z0-9][._a-z0-9-]*)*$
                type: string
                x-kubernetes-validations:
                - message: Quay reads the end of this name as one of its own routes
                  rule: '!self.matches(''/(tag|logs|aggregatelogs|mirror|build|trigger|tokens|notification|changestate|authorizedemail)$'')'
                - message: Quay reads the end of this name as one of its own routes
                  rule: '!self.matches(''/((autoprune|immutability)policy|permissions/(user|team))(/[^/]+)?$'')'
                - message: Quay reads this name as an item of another repository
                  rule: '!self.matches(''/((tag|build|trigger|tokens|notification)/[^/]+|trigger/[^/]+/fields)$'')'
              notifications:
                description: Notifications of the repository's events.
                items:
                  description: Notification has Quay report an event on a repository.
                  properties:
                    days:
                      description: How many days before an image expires to report
                        it.
                      pattern: a number of days, such as 7 or 7d ^|^ *[1-9][0-9]{0,3}
                        *([Dd](ays?)?)? *$
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                      - message: write a number of days from 1 to 36500
                        rule: type(self) in [string] || self >= 1 && self <= 36500
                    email:
                      description: The recipient, who must have confirmed the address
                        for this repository in Quay.
                      maxLength: 255
                      pattern: one e-mail address, such as team@example.com ^|^[^@\s]+@[^@\s]+$
                      type: string
                    event:
                      description: What to report.
                      maxLength: 32
                      pattern: one of repo_push, repo_mirror_sync_started, repo_mirror_sync_success,
                        repo_mirror_sync_failed, vulnerability_found, repo_image_expiry,
                        build_queued, build_start, build_success, build_failure, build_cancelled
                        ^|^([Rr][Ee][Pp][Oo]_[Pp][Uu][Ss][Hh]|[Rr][Ee][Pp][Oo]_[Mm][Ii][Rr][Rr][Oo][Rr]_[Ss][Yy][Nn][Cc]_[Ss][Tt][Aa][Rr][Tt][Ee][Dd]|[Rr][Ee][Pp][Oo]_[Mm][Ii][Rr][Rr][Oo][Rr]_[Ss][Yy][Nn][Cc]_[Ss][Uu][Cc][Cc][Ee][Ss][Ss]|[Rr][Ee][Pp][Oo]_[Mm][Ii][Rr][Rr][Oo][Rr]_[Ss][Yy][Nn][Cc]_[Ff][Aa][Ii][Ll][Ee][Dd]|[Vv][Uu][Ll][Nn][Ee][Rr][Aa][Bb][Ii][Ll][Ii][Tt][Yy]_[Ff][Oo][Uu][Nn][Dd]|[Rr][Ee][Pp][Oo]_[Ii][Mm][Aa][Gg][Ee]_[Ee][Xx][Pp][Ii][Rr][Yy]|[Bb][Uu][Ii][Ll][Dd]_[Qq][Uu][Ee][Uu][Ee][Dd]|[Bb][Uu][Ii][Ll][Dd]_[Ss][Tt][Aa][Rr][Tt]|[Bb][Uu][Ii][Ll][Dd]_[Ss][Uu][Cc][Cc][Ee][Ss][Ss]|[Bb][Uu][Ii][Ll][Dd]_[Ff][Aa][Ii][Ll][Uu][Rr][Ee]|[Bb][Uu][Ii][Ll][Dd]_[Cc][Aa][Nn][Cc][Ee][Ll][Ll][Ee][Dd])$
                      type: string
                    level:
                      description: The least severe vulnerability to report.
                      pattern: critical, high, medium, low, negligible or unknown,
                        or 0 to 5 for these ^|^([0-5]|[Cc]ritical|[Hh]igh|[Mm]edium|[Ll]ow|[Nn]egligible|[Uu]nknown|CRITICAL|HIGH|MEDIUM|LOW|NEGLIGIBLE|UNKNOWN)$
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                      - message: write critical, high, medium, low, negligible or
                          unknown, or 0 to 5 for these
                        rule: type(self) in [string] || self >= 0 && self <= 5
                    method:
                      description: How to deliver it.
                      maxLength: 32
                      pattern: one of webhook, slack, email, quay_notification ^|^([Ww][Ee][Bb][Hh][Oo][Oo][Kk]|[Ss][Ll][Aa][Cc][Kk]|[Ee][Mm][Aa][Ii][Ll]|[Qq][Uu][Aa][Yy]_[Nn][Oo][Tt][Ii][Ff][Ii][Cc][Aa][Tt][Ii][Oo][Nn])$
                      type: string
                    refRegex:
                      description: Limits a build event to the git refs that match.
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
                        title on the repository is replaced.'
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
                  - message: method email, and no other, takes email
                    rule: (self.method.lowerAscii() == 'email') == has(self.email)
                  - message: method quay_notification, and no other, takes target
                    rule: (self.method.lowerAscii() == 'quay_notification') == has(self.target)
                  - message: only method webhook takes template
                    rule: self.method.lowerAscii() == 'webhook' || !has(self.template)
                  - message: event repo_image_expiry, and no other, takes days
                    rule: (self.event.lowerAscii() == 'repo_image_expiry') == has(self.days)
                  - message: only event vulnerability_found takes level
                    rule: self.event.lowerAscii() == 'vulnerability_found' || !has(self.level)
                  - message: only build events take refRegex
                    rule: self.event.lowerAscii().startsWith('build_') || !has(self.refRegex)
                maxItems: 20
                type: array
                x-kubernetes-list-map-keys:
                - title
                x-kubernetes-list-type: map
              organizationRef:
                description: The organization that the repository belongs to.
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
              perms:
                description: Grants on the repository.
                items:
                  description: Permission grants a role on a repository.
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
                maxItems: 1000
                type: array
                x-kubernetes-list-type: atomic
              prune:
                description: 'Auto-prune policies. A given list is exact: [] removes
                  all.'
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
                maxItems: 20
                type: array
                x-kubernetes-list-type: atomic
              repo_state:
                description: The Ansible role's spelling of repoState.
                maxLength: 32
                pattern: one of NORMAL, READ_ONLY, MIRROR ^|^([Nn][Oo][Rr][Mm][Aa][Ll]|[Rr][Ee][Aa][Dd]_[Oo][Nn][Ll][Yy]|[Mm][Ii][Rr][Rr][Oo][Rr])$
                type: string
              repoState:
                description: READ_ONLY refuses all pushes, and MIRROR all but the
                  mirror's.
                maxLength: 32
                pattern: one of NORMAL, READ_ONLY, MIRROR ^|^([Nn][Oo][Rr][Mm][Aa][Ll]|[Rr][Ee][Aa][Dd]_[Oo][Nn][Ll][Yy]|[Mm][Ii][Rr][Rr][Oo][Rr])$
                type: string
              visibility:
                description: A repository is created as private, and becomes so again
                  when public is dropped.
                maxLength: 32
                pattern: one of public, private ^|^([Pp][Uu][Bb][Ll][Ii][Cc]|[Pp][Rr][Ii][Vv][Aa][Tt][Ee])$
                type: string
            required:
            - organizationRef
            type: object
            x-kubernetes-validations:
            - message: 'repoState and repo_state are one field: give one'
              rule: '!has(self.repoState) || !has(self.repo_state)'
            - message: 'autoPruneMethod and auto_prune_method are one field: give
                one'
              rule: '!has(self.autoPruneMethod) || !has(self.auto_prune_method)'
            - message: 'autoPruneValue and auto_prune_value are one field: give one'
              rule: '!has(self.autoPruneValue) || !has(self.auto_prune_value)'
            - message: a repository with a mirror must have repoState MIRROR, or none
              rule: '!has(self.mirror) || ((!has(self.repoState) || self.repoState.lowerAscii()
                == ''mirror'') && (!has(self.repo_state) || self.repo_state.lowerAscii()
                == ''mirror''))'
          status:
            default:
              observedGeneration: -1
            description: QuayRepositoryStatus is what the operator knows about a repository.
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
              mirrorSyncStatus:
                description: The state of its mirror, such as NEVER_RUN, SYNCING,
                  SUCCESS or FAIL.
                maxLength: 64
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
