apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  annotations:
    alm-examples: |-
      [
        {
          "apiVersion": "quay.conclusionxforce.cloud/v1alpha1",
          "kind": "QuayConnection",
          "metadata": {
            "name": "central"
          },
          "spec": {
            "deniedUsers": [],
            "namespaceSelector": {
              "matchLabels": {
                "quay": "enabled"
              }
            },
            "safeguards": {
              "maxRemovals": 5
            },
            "secretRef": {
              "name": "quay-secret",
              "namespace": "quay-config-operator"
            }
          }
        },
        {
          "apiVersion": "quay.conclusionxforce.cloud/v1alpha1",
          "kind": "QuayOrganization",
          "metadata": {
            "name": "payments"
          },
          "spec": {
            "quayRepositories": [
              {
                "description": "Payments API",
                "name": "api",
                "visibility": "private"
              }
            ],
            "quayRobots": [
              {
                "access": [
                  {
                    "role": "write"
                  }
                ],
                "description": "Pushes images from the pipeline",
                "name": "ci"
              }
            ],
            "quaySecret": {
              "name": "quay-secret"
            },
            "quayTeams": [
              {
                "access": [
                  {
                    "role": "write"
                  }
                ],
                "description": "Builds the payments services",
                "name": "developers"
              }
            ]
          }
        },
        {
          "apiVersion": "quay.conclusionxforce.cloud/v1alpha1",
          "kind": "QuayPullSecret",
          "metadata": {
            "name": "payments-images"
          },
          "spec": {
            "organizationRef": {
              "name": "payments"
            },
            "robot": "deployer",
            "scoped": true,
            "serviceAccounts": [
              "*"
            ]
          }
        },
        {
          "apiVersion": "quay.conclusionxforce.cloud/v1alpha1",
          "kind": "QuayRepository",
          "metadata": {
            "name": "web"
          },
          "spec": {
            "description": "The checkout pages",
            "organizationRef": {
              "name": "payments"
            },
            "visibility": "private"
          }
        },
        {
          "apiVersion": "quay.conclusionxforce.cloud/v1alpha1",
          "kind": "QuayRobot",
          "metadata": {
            "name": "deployer"
          },
          "spec": {
            "access": [
              {
                "role": "read"
              }
            ],
            "description": "Pulls images for this namespace",
            "organizationRef": {
              "name": "payments"
            },
            "secret": {
              "name": "payments-pull",
              "serviceAccounts": [
                "default"
              ]
            }
          }
        },
        {
          "apiVersion": "quay.conclusionxforce.cloud/v1alpha1",
          "kind": "QuayTeam",
          "metadata": {
            "name": "auditors"
          },
          "spec": {
            "access": [
              {
                "role": "read"
              }
            ],
            "description": "Reviews the payments images",
            "organizationRef": {
              "name": "payments"
            }
          }
        }
      ]
    capabilities: Seamless Upgrades
    categories: Integration & Delivery
    containerImage: quay.io/conclusionxforce/quay-config-operator:v0.3.0
    description: Keeps Quay organizations, teams, robots and repositories as declared
      in Kubernetes.
    features.operators.openshift.io/disconnected: "false"
    features.operators.openshift.io/fips-compliant: "false"
    features.operators.openshift.io/proxy-aware: "true"
    features.operators.openshift.io/tls-profiles: "false"
    features.operators.openshift.io/token-auth-aws: "false"
    features.operators.openshift.io/token-auth-azure: "false"
    features.operators.openshift.io/token-auth-gcp: "false"
    olm.skipRange: '>=0.2.0 <0.3.0'
    operatorframework.io/suggested-namespace: quay-config-operator
    operators.operatorframework.io/builder: operator-sdk-unknown
    operators.operatorframework.io/project_layout: unknown
    repository: https://github.com/conclusionxforce/quay-config-operator
    support: https://github.com/conclusionxforce/quay-config-operator/issues
  labels:
    operatorframework.io/arch.amd64: supported
    operatorframework.io/arch.arm64: supported
    operatorframework.io/os.linux: supported
  name: quay-config-operator.v0.3.0
spec:
  apiservicedefinitions: {}
  customresourcedefinitions:
    owned:
    - description: Lets chosen namespaces manage organizations with credentials that
        they cannot read.
      displayName: Quay Connection
      kind: QuayConnection
      name: quayconnections.quay.conclusionxforce.cloud
      specDescriptors:
      - description: The namespace of the credentials.
        displayName: Secret namespace
        path: secretRef.namespace
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes:Namespace
      - description: A Secret with quayHost and quayToken.
        displayName: Secret name
        path: secretRef.name
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Creates the Secret's user, with this address, on a Quay that
          has no user yet.
        displayName: First user's e-mail address
        path: firstUser.email
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: The namespaces that may use the connection. Omitted selects none.
        displayName: Namespaces
        path: namespaceSelector
      - description: Namespace allows only a namespace's own name, with or without
          a suffix.
        displayName: Organization names
        path: organizationNames
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:select:Namespace
        - urn:alm:descriptor:com.tectonic.ui:select:Any
      - description: What organizations may declare beyond private repositories, robots
          and member teams.
        displayName: Privileges
        path: allow
      - description: Organizations that belong to one namespace, whatever their names
          are.
        displayName: Assignments
        path: assignments
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: What every organization of this connection holds, beside what
          it declares.
        displayName: Baseline
        path: baseline
      - description: Teams that no organization can redeclare or join.
        displayName: Teams
        path: baseline.quayTeams
      - description: For users and the baseline's teams. No organization can lower
          them.
        displayName: Grants on every repository
        path: baseline.quayRepositoryPerms
      - description: Grants that each new repository gets at once.
        displayName: Default permissions
        path: baseline.quayDefaultPerms
      - description: Which tags Quay deletes, in each organization that has no policy
          of its own.
        displayName: Prune policies
        path: baseline.quayPrune
      - description: They lose every membership, grant and invitation in this cluster's
          organizations on that Quay, without waiting for approval.
        displayName: Denied users
        path: deniedUsers
      - description: If more than this many things would be removed within ten minutes,
          all of them wait for approval.
        displayName: Removals without approval
        path: safeguards.maxRemovals
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
      - description: A removed robot loses its access at once, and is deleted after
          this time. The default is 7d.
        displayName: Keep removed robots for
        path: safeguards.keepRobotsFor
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: The quota of each organization that declares none.
        displayName: Default quota
        path: defaultQuota
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      statusDescriptors:
      - description: Whether Quay matches the spec, and if not, why.
        displayName: Conditions
        path: conditions
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.conditions
      - description: The Quay that the credentials are for.
        displayName: Registry
        path: host
        x-descriptors:
        - urn:alm:descriptor:text
      - description: The user that the credentials belong to.
        displayName: Identity
        path: identity
        x-descriptors:
        - urn:alm:descriptor:text
      - description: Known from Quay 3.16 on.
        displayName: Quay version
        path: version
        x-descriptors:
        - urn:alm:descriptor:text
      - description: How many organizations use the connection.
        displayName: Organizations
        path: organizations
        x-descriptors:
        - urn:alm:descriptor:text
      - description: How many of them lack the baseline or a denial, or may.
        displayName: Lacking the policy
        path: lackingPolicyCount
        x-descriptors:
        - urn:alm:descriptor:text
      - description: The first of them, each with the cause.
        displayName: Organizations that lack the policy
        path: lackingPolicy
      - description: The value of the approve annotation that lets the baseline's
          waiting prune policies go ahead.
        displayName: Approval code
        path: approvalCode
        x-descriptors:
        - urn:alm:descriptor:text
      - description: Entries of deniedUsers for which Quay has no account. They may
          be misspelt.
        displayName: Unknown denied users
        path: unknownDeniedUsers
      version: v1alpha1
    - description: An organization with its teams, robots, repositories and policies.
      displayName: Quay Organization
      kind: QuayOrganization
      name: quayorganizations.quay.conclusionxforce.cloud
      resources:
      - kind: Secret
        name: ""
        version: v1
      specDescriptors:
      - description: The QuayConnection to use. Give this or a Secret.
        displayName: Connection
        path: connectionRef.name
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: A Secret with quayHost and quayToken. Give this or a connection.
        displayName: Credentials Secret
        path: quaySecret.name
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes:Secret
      - description: The default is the resource's name. It cannot change.
        displayName: Name in Quay
        path: quayOrgName
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: The organization's address.
        displayName: E-mail address
        path: quayOrgEmail
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Teams, with their members and their access.
        displayName: Teams
        path: quayTeams
      - description: Robot accounts, with their access and their pull Secrets.
        displayName: Robots
        path: quayRobots
      - description: Repositories, with their policies and mirrors.
        displayName: Repositories
        path: quayRepositories
      - description: Rules that also reach the repositories which a push creates.
          A team's or robot's access is shorter to write.
        displayName: Grants on every repository
        path: quayRepositoryPerms
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: If more than this many things would be removed within ten minutes,
          all of them wait for approval.
        displayName: Removals without approval
        path: safeguards.maxRemovals
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
      - description: A removed robot loses its access at once, and is deleted after
          this time. The default is 7d.
        displayName: Keep removed robots for
        path: safeguards.keepRobotsFor
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: What deleting this resource does in Quay. Delete removes the
          images too, and Archive leaves them read-only.
        displayName: Deletion policy
        path: deletionPolicy
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:select:DeleteIfEmpty
        - urn:alm:descriptor:com.tectonic.ui:select:Orphan
        - urn:alm:descriptor:com.tectonic.ui:select:Archive
        - urn:alm:descriptor:com.tectonic.ui:select:Delete
      - description: Whether to take on an organization that already exists.
        displayName: Adoption policy
        path: adoptionPolicy
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:select:Refuse
        - urn:alm:descriptor:com.tectonic.ui:select:Adopt
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Whether access that the spec does not declare is reported or
          removed.
        displayName: Undeclared access
        path: unmanagedAccess
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:select:Report
        - urn:alm:descriptor:com.tectonic.ui:select:Remove
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Plan lists the changes and makes none. Reference only delivers
          the Secrets of an organization that another cluster manages.
        displayName: Mode
        path: mode
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:select:Apply
        - urn:alm:descriptor:com.tectonic.ui:select:Plan
        - urn:alm:descriptor:com.tectonic.ui:select:Reference
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Stops all work on the organization. Deleting a suspended resource
          orphans it.
        displayName: Suspend
        path: suspend
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: The previous owner, as owner-id/namespace/name.
        displayName: Take over from
        path: takeOverFrom
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Other namespaces that may add teams, robots and repositories.
        displayName: Attachments
        path: allowAttachments
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: How long a deleted tag can be restored, such as 2w.
        displayName: Tag expiration
        path: quayTagExpiration
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: User accounts to create. This needs a superuser.
        displayName: Users
        path: quayUsers
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Readable by all who can read this resource. Prefer passwordSecretRef.
        displayName: Password
        path: quayUsers[0].password
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:password
      - description: Grants that each new repository gets.
        displayName: Default permissions
        path: quayDefaultPerms
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: OAuth applications.
        displayName: Applications
        path: quayApplications
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Which tags Quay deletes, in every repository.
        displayName: Prune policies
        path: quayPrune
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Which tags cannot change, in every repository.
        displayName: Immutability policies
        path: quayImmutability
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: The storage limit. This needs a superuser.
        displayName: Quota
        path: quayQuota
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Who is told when storage nears or reaches the limit.
        displayName: Quota notifications
        path: quayQuotaNotifications
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Makes the organization a cache of another registry.
        displayName: Proxy cache
        path: quayProxyCache
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Mirrors a namespace of another registry.
        displayName: Mirror
        path: quayMirror
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      statusDescriptors:
      - description: Whether Quay matches the spec, and if not, why.
        displayName: Conditions
        path: conditions
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.conditions
      - description: The Quay that holds the organization.
        displayName: Registry
        path: host
        x-descriptors:
        - urn:alm:descriptor:text
      - description: Whether the organization was created or adopted.
        displayName: Ownership
        path: ownership
        x-descriptors:
        - urn:alm:descriptor:text
      - description: How many things in Quay the spec does not declare.
        displayName: Undeclared items
        path: unmanagedCount
        x-descriptors:
        - urn:alm:descriptor:text
      - description: How many changes wait for approval, or how many Plan mode holds
          back.
        displayName: Pending changes
        path: pendingChangesCount
        x-descriptors:
        - urn:alm:descriptor:text
      - description: The value of the approve annotation that lets the waiting changes
          go ahead.
        displayName: Approval code
        path: approvalCode
        x-descriptors:
        - urn:alm:descriptor:text
      - description: What the organization lacks of its connection's baseline.
        displayName: Missing from the baseline
        path: policy.lacks
        x-descriptors:
        - urn:alm:descriptor:text
      - description: The robots that were removed, and are kept without access.
        displayName: Kept robots
        path: keptRobots
      version: v1alpha1
    - description: A pull Secret of this name, with the token of a robot that is shared
        with this namespace.
      displayName: Quay Pull Secret
      kind: QuayPullSecret
      name: quaypullsecrets.quay.conclusionxforce.cloud
      resources:
      - kind: Secret
        name: ""
        version: v1
      specDescriptors:
      - description: The QuayOrganization that has the robot.
        displayName: Organization
        path: organizationRef.name
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Its namespace, if not this one.
        displayName: Organization namespace
        path: organizationRef.namespace
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: The robot's name in Quay.
        displayName: Robot
        path: robot
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: The service accounts that pull with it; * is every account.
        displayName: Service accounts
        path: serviceAccounts
      - description: Limits the Secret's entries to the robot's organization.
        displayName: Scoped
        path: scoped
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: Labels for the Secret.
        displayName: Secret labels
        path: labels
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Annotations for the Secret.
        displayName: Secret annotations
        path: annotations
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Keys beside .dockerconfigjson. A value may hold $(registry),
          $(username) and $(password).
        displayName: Further keys
        path: data
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      statusDescriptors:
      - description: Whether the Secret is there, and if not, why.
        displayName: Conditions
        path: conditions
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.conditions
      version: v1alpha1
    - description: A repository, declared beside the application that uses it.
      displayName: Quay Repository
      kind: QuayRepository
      name: quayrepositories.quay.conclusionxforce.cloud
      specDescriptors:
      - description: The QuayOrganization to attach to.
        displayName: Organization
        path: organizationRef.name
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Its namespace, if not this one.
        displayName: Organization namespace
        path: organizationRef.namespace
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: The default is the resource's name.
        displayName: Name in Quay
        path: name
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Shown in Quay.
        displayName: Description
        path: description
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Anyone can pull from a public repository.
        displayName: Visibility
        path: visibility
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:select:private
        - urn:alm:descriptor:com.tectonic.ui:select:public
      - description: The teams, robots and users that have access.
        displayName: Permissions
        path: perms
      - description: What deleting this resource does in Quay. Delete removes the
          images too.
        displayName: Deletion policy
        path: deletionPolicy
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:select:DeleteIfEmpty
        - urn:alm:descriptor:com.tectonic.ui:select:Orphan
        - urn:alm:descriptor:com.tectonic.ui:select:Delete
      - description: Whether the repository takes pushes.
        displayName: State
        path: repoState
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:select:NORMAL
        - urn:alm:descriptor:com.tectonic.ui:select:READ_ONLY
        - urn:alm:descriptor:com.tectonic.ui:select:MIRROR
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Another spelling, kept for existing resources.
        displayName: autoPruneMethod
        path: autoPruneMethod
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:hidden
      - description: Another spelling, kept for existing resources.
        displayName: autoPruneValue
        path: autoPruneValue
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:hidden
      - description: Another spelling, kept for existing resources.
        displayName: auto_prune_method
        path: auto_prune_method
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:hidden
      - description: Another spelling, kept for existing resources.
        displayName: auto_prune_value
        path: auto_prune_value
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:hidden
      - description: Another spelling, kept for existing resources.
        displayName: repo_state
        path: repo_state
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:hidden
      statusDescriptors:
      - description: Whether Quay matches the spec, and if not, why.
        displayName: Conditions
        path: conditions
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.conditions
      version: v1alpha1
    - description: A robot account, with its pull Secret in this namespace.
      displayName: Quay Robot
      kind: QuayRobot
      name: quayrobots.quay.conclusionxforce.cloud
      resources:
      - kind: Secret
        name: ""
        version: v1
      specDescriptors:
      - description: The QuayOrganization to attach to.
        displayName: Organization
        path: organizationRef.name
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Its namespace, if not this one.
        displayName: Organization namespace
        path: organizationRef.namespace
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: The default is the resource's name.
        displayName: Name in Quay
        path: name
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Shown in Quay.
        displayName: Description
        path: description
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Its roles on the organization's repositories.
        displayName: Access
        path: access
      - description: The Secret to write the token to.
        displayName: Pull Secret
        path: secret.name
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: The service accounts that pull with it; * is every account.
        displayName: Service accounts
        path: secret.serviceAccounts
      - description: Limits the Secret's entries to this organization.
        displayName: Scoped
        path: secret.scoped
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Labels for the Secret.
        displayName: Secret labels
        path: secret.labels
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Annotations for the Secret.
        displayName: Secret annotations
        path: secret.annotations
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Keys beside .dockerconfigjson. A value may hold $(registry),
          $(username) and $(password).
        displayName: Further keys
        path: secret.data
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: The other namespaces whose QuayPullSecrets may have the token.
        displayName: Share with
        path: shareWith
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:selector:core:v1:Namespace
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: How often the token is replaced, such as 30d.
        displayName: Rotate every
        path: rotateEvery
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: How long the old login still works after a rotation, such as
          24h.
        displayName: Rotation overlap
        path: rotateOverlap
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: From this date or time, such as 2030-01-31, it counts as removed.
        displayName: Expires at
        path: expiresAt
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
        - urn:alm:descriptor:com.tectonic.ui:advanced
      statusDescriptors:
      - description: Whether Quay matches the spec, and if not, why.
        displayName: Conditions
        path: conditions
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.conditions
      - description: When the operator first saw the current token.
        displayName: Token issued
        path: tokenIssuedAt
        x-descriptors:
        - urn:alm:descriptor:timestamp
      version: v1alpha1
    - description: A team and its members.
      displayName: Quay Team
      kind: QuayTeam
      name: quayteams.quay.conclusionxforce.cloud
      specDescriptors:
      - description: The QuayOrganization to attach to.
        displayName: Organization
        path: organizationRef.name
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Its namespace, if not this one.
        displayName: Organization namespace
        path: organizationRef.namespace
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: The default is the resource's name.
        displayName: Name in Quay
        path: name
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Shown in Quay.
        displayName: Description
        path: description
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: The team's rights in the organization.
        displayName: Role
        path: role
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:select:member
        - urn:alm:descriptor:com.tectonic.ui:select:creator
        - urn:alm:descriptor:com.tectonic.ui:select:admin
      - description: Users and robots. A given list is exact.
        displayName: Members
        path: members
      - description: Adds the people who have a role in this namespace, or are in
          an OpenShift group.
        displayName: Members from the cluster
        path: membersFrom
      - description: Its roles on the organization's repositories.
        displayName: Access
        path: access
      - description: Takes the members from an LDAP or OIDC group.
        displayName: Directory group
        path: sync
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: From this date or time, such as 2030-01-31, it counts as removed.
        displayName: Expires at
        path: expiresAt
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
        - urn:alm:descriptor:com.tectonic.ui:advanced
      statusDescriptors:
      - description: Whether Quay matches the spec, and if not, why.
        displayName: Conditions
        path: conditions
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.conditions
      version: v1alpha1
  description: |
    Declare a Quay organization as a `QuayOrganization`, and this operator creates it, keeps it as declared and
    repairs drift. It configures an existing Quay; it does not install one.

    * Teams, robots with their pull Secrets, repositories, permissions, prune policies, quotas and mirrors.
    * A `QuayConnection` lets teams manage their own organization without seeing the admin token.
      It can give every organization a baseline of access and pruning, and deny a person in all of them.
    * `QuayTeam`, `QuayRobot` and `QuayRepository` let an application ship its own part.
    * A `QuayPullSecret` brings a robot's token to any namespace that its owner shares it with.
    * Access can follow the cluster's roles and groups, or end on a date.

    It changes only organizations that it created or was told to adopt. An edit that would make Quay delete images
    waits for approval, and a removed robot keeps its token for seven days, so that a revert brings it back.

    ### Before you start

    Make a Secret with the keys `quayHost` and `quayToken`. The token needs the scopes `org:admin`, `repo:admin` and `user:admin`.

    ### Upgrading

    A new version may change defaults, so read the [changelog](https://github.com/conclusionxforce/quay-config-operator/blob/main/CHANGELOG.md) first.

    ### Uninstalling

    Delete the six CRDs first, while the operator still runs. Everything in Quay then stays, and so do the pull Secrets.
    **Do not choose "Delete all operand instances"**: that deletes each resource, and so applies its deletion policy in Quay.
  displayName: Quay Configuration Operator
  icon:
  - base64data: PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciIHZpZXdCb3g9IjAgMCA2NCA2NCI+PHJlY3Qgd2lkdGg9IjY0IiBoZWlnaHQ9IjY0IiByeD0iMTIiIGZpbGw9IiMxMjQwNWUiLz48cGF0aCBkPSJNMTQgMzZoMTd2MTFIMTR6bTE5IDBoMTd2MTFIMzN6IiBmaWxsPSIjNWNjOGU4Ii8+PHBhdGggZD0iTTE0IDIzaDE3djExSDE0eiIgZmlsbD0iI2ZmZiIvPjxwYXRoIGQ9Im0zNiAyNCA1IDUgMTAtMTIiIGZpbGw9Im5vbmUiIHN0cm9rZT0iIzdlZTI5YSIgc3Ryb2tlLXdpZHRoPSI0IiBzdHJva2UtbGluZWNhcD0icm91bmQiIHN0cm9rZS1saW5lam9pbj0icm91bmQiLz48cGF0aCBkPSJNMTAgNTFoNDQiIHN0cm9rZT0iI2ZmZiIgc3Ryb2tlLXdpZHRoPSIzIiBzdHJva2UtbGluZWNhcD0icm91bmQiLz48L3N2Zz4K
    mediatype: image/svg+xml
  install:
    spec:
      clusterPermissions:
      - rules:
        - apiGroups:
          - ""
          resources:
          - namespaces
          verbs:
          - get
          - list
          - watch
        - apiGroups:
          - ""
          resources:
          - secrets
          verbs:
          - create
          - delete
          - get
          - list
          - patch
          - watch
        - apiGroups:
          - ""
          resources:
          - serviceaccounts
          verbs:
          - get
          - list
          - patch
          - watch
        - apiGroups:
          - apiextensions.k8s.io
          resourceNames:
          - quayconnections.quay.conclusionxforce.cloud
          - quayorganizations.quay.conclusionxforce.cloud
          - quaypullsecrets.quay.conclusionxforce.cloud
          - quayrepositories.quay.conclusionxforce.cloud
          - quayrobots.quay.conclusionxforce.cloud
          - quayteams.quay.conclusionxforce.cloud
          resources:
          - customresourcedefinitions
          verbs:
          - get
        - apiGroups:
          - events.k8s.io
          resources:
          - events
          verbs:
          - create
        - apiGroups:
          - quay.conclusionxforce.cloud
          resources:
          - quayconnections
          - quayorganizations
          - quaypullsecrets
          - quayrepositories
          - quayrobots
          - quayteams
          verbs:
          - get
          - list
          - patch
          - watch
        - apiGroups:
          - quay.conclusionxforce.cloud
          resources:
          - quayconnections/status
          - quayorganizations/status
          - quaypullsecrets/status
          - quayrepositories/status
          - quayrobots/status
          - quayteams/status
          verbs:
          - patch
        - apiGroups:
          - rbac.authorization.k8s.io
          resources:
          - rolebindings
          verbs:
          - get
          - list
          - watch
        - apiGroups:
          - user.openshift.io
          resources:
          - groups
          verbs:
          - get
          - list
          - watch
        - apiGroups:
          - authentication.k8s.io
          resources:
          - tokenreviews
          verbs:
          - create
        - apiGroups:
          - authorization.k8s.io
          resources:
          - subjectaccessreviews
          verbs:
          - create
        serviceAccountName: quay-config-operator
      deployments:
      - label:
          app.kubernetes.io/name: quay-config-operator
        name: quay-config-operator
        spec:
          replicas: 1
          selector:
            matchLabels:
              app.kubernetes.io/name: quay-config-operator
          strategy: {}
          template:
            metadata:
              annotations:
                openshift.io/required-scc: restricted-v2
              labels:
                app.kubernetes.io/name: quay-config-operator
            spec:
              containers:
              - args:
                - --leader-elect
                - --leader-election-namespace=$(POD_NAMESPACE)
                - --health-probe-bind-address=:8081
                - --metrics-bind-address=:8443
                - --metrics-secure
                - --metrics-cert-dir=/etc/quay-config-operator/metrics-tls
                - --ca-bundle=/etc/quay-config-operator/trusted-ca/ca-bundle.crt
                - --ca-bundle=/etc/quay-config-operator/injected-ca/ca-bundle.crt
                env:
                - name: POD_NAMESPACE
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.namespace
                - name: OWNER_ID
                - name: RESYNC_PERIOD
                  value: 5m
                - name: FULL_READ_PERIOD
                  value: 1h
                - name: QUAY_CONCURRENCY
                  value: "8"
                - name: QUAY_QPS
                  value: "0"
                - name: QUAY_MEMORY_MIB
                  value: "64"
                envFrom:
                - configMapRef:
                    name: quay-config-operator-proxy
                    optional: true
                image: quay.io/conclusionxforce/quay-config-operator:v0.3.0
                livenessProbe:
                  httpGet:
                    path: /healthz
                    port: probes
                  initialDelaySeconds: 15
                  periodSeconds: 20
                name: manager
                ports:
                - containerPort: 8443
                  name: metrics
                - containerPort: 8081
                  name: probes
                readinessProbe:
                  httpGet:
                    path: /readyz
                    port: probes
                  periodSeconds: 10
                resources:
                  limits:
                    memory: 512Mi
                  requests:
                    cpu: 50m
                    memory: 128Mi
                securityContext:
                  allowPrivilegeEscalation: false
                  capabilities:
                    drop:
                    - ALL
                  readOnlyRootFilesystem: true
                terminationMessagePolicy: FallbackToLogsOnError
                volumeMounts:
                - mountPath: /etc/quay-config-operator/metrics-tls
                  name: metrics-tls
                  readOnly: true
                - mountPath: /etc/quay-config-operator/trusted-ca
                  name: trusted-ca
                  readOnly: true
                - mountPath: /etc/quay-config-operator/injected-ca
                  name: injected-ca
                  readOnly: true
              nodeSelector:
                kubernetes.io/os: linux
              securityContext:
                runAsNonRoot: true
                seccompProfile:
                  type: RuntimeDefault
              serviceAccountName: quay-config-operator
              volumes:
              - name: metrics-tls
                secret:
                  optional: true
                  secretName: quay-config-operator-metrics-tls
              - configMap:
                  name: quay-config-operator-trusted-ca
                  optional: true
                name: trusted-ca
              - configMap:
                  name: quay-config-operator-injected-ca
                  optional: true
                name: injected-ca
      permissions:
      - rules:
        - apiGroups:
          - coordination.k8s.io
          resources:
          - leases
          verbs:
          - create
        - apiGroups:
          - coordination.k8s.io
          resourceNames:
          - quay-config-operator
          resources:
          - leases
          verbs:
          - get
          - update
        - apiGroups:
          - ""
          resources:
          - events
          verbs:
          - create
          - patch
        serviceAccountName: quay-config-operator
    strategy: deployment
  installModes:
  - supported: false
    type: OwnNamespace
  - supported: false
    type: SingleNamespace
  - supported: false
    type: MultiNamespace
  - supported: true
    type: AllNamespaces
  keywords:
  - quay
  - registry
  - gitops
  - onboarding
  links:
  - name: Documentation
    url: https://github.com/conclusionxforce/quay-config-operator
  maturity: alpha
  minKubeVersion: 1.30.0
  provider:
    name: Conclusion Xforce
    url: https://github.com/conclusionxforce
  relatedImages:
  - image: quay.io/conclusionxforce/quay-config-operator:v0.3.0
    name: manager
  replaces: quay-config-operator.v0.2.0
  version: 0.3.0
