# "make bundle" adds the version, icon, examples, permissions and Deployment.
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: quay-config-operator.v0.0.0
  annotations:
    capabilities: Seamless Upgrades
    categories: Integration & Delivery
    description: Keeps Quay organizations, teams, robots and repositories as declared in Kubernetes.
    repository: https://github.com/conclusionxforce/quay-config-operator
    support: https://github.com/conclusionxforce/quay-config-operator/issues
    operatorframework.io/suggested-namespace: quay-config-operator
    # Mirroring for a disconnected cluster needs IMG to be a digest, and the release names a tag.
    features.operators.openshift.io/disconnected: "false"
    features.operators.openshift.io/fips-compliant: "false"
    features.operators.openshift.io/proxy-aware: "true"
    features.operators.openshift.io/tls-profiles: "false"
    features.operators.openshift.io/token-auth-aws: "false"
    features.operators.openshift.io/token-auth-azure: "false"
    features.operators.openshift.io/token-auth-gcp: "false"
  labels:
    operatorframework.io/arch.amd64: supported
    operatorframework.io/arch.arm64: supported
    operatorframework.io/os.linux: supported
spec:
  displayName: Quay Configuration Operator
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
  version: 0.0.0
  maturity: alpha
  # CRD validation ratcheting keeps older, unvalidated resources writable.
  minKubeVersion: 1.30.0
  keywords: [quay, registry, gitops, onboarding]
  provider:
    name: Conclusion Xforce
    url: https://github.com/conclusionxforce
  links:
    - name: Documentation
      url: https://github.com/conclusionxforce/quay-config-operator
  installModes:
    - {type: OwnNamespace, supported: false}
    - {type: SingleNamespace, supported: false}
    - {type: MultiNamespace, supported: false}
    - {type: AllNamespaces, supported: true}
  install:
    strategy: deployment
  customresourcedefinitions:
    owned:
      - name: quayorganizations.quay.conclusionxforce.cloud
        version: v1alpha1
        kind: QuayOrganization
        displayName: Quay Organization
        description: An organization with its teams, robots, repositories and policies.
        resources:
          - {kind: Secret, name: "", version: v1}
        specDescriptors:
          - path: connectionRef.name
            displayName: Connection
            description: The QuayConnection to use. Give this or a Secret.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:text
          - path: quaySecret.name
            displayName: Credentials Secret
            description: A Secret with quayHost and quayToken. Give this or a connection.
            x-descriptors:
              - urn:alm:descriptor:io.kubernetes:Secret
          - path: quayOrgName
            displayName: Name in Quay
            description: The default is the resource's name. It cannot change.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:text
          - path: quayOrgEmail
            displayName: E-mail address
            description: The organization's address.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:text
          - path: quayTeams
            displayName: Teams
            description: Teams, with their members and their access.
          - path: quayRobots
            displayName: Robots
            description: Robot accounts, with their access and their pull Secrets.
          - path: quayRepositories
            displayName: Repositories
            description: Repositories, with their policies and mirrors.
          - path: quayRepositoryPerms
            displayName: Grants on every repository
            description: Rules that also reach the repositories which a push creates. A team's or robot's access is shorter to write.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:advanced
          - path: safeguards.maxRemovals
            displayName: Removals without approval
            description: If more than this many things would be removed within ten minutes, all of them wait for approval.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:number
          - path: safeguards.keepRobotsFor
            displayName: Keep removed robots for
            description: A removed robot loses its access at once, and is deleted after this time. The default is 7d.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:text
          - path: deletionPolicy
            displayName: Deletion policy
            description: What deleting this resource does in Quay. Delete removes the images too, and Archive leaves them read-only.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:select:DeleteIfEmpty
              - urn:alm:descriptor:com.tectonic.ui:select:Orphan
              - urn:alm:descriptor:com.tectonic.ui:select:Archive
              - urn:alm:descriptor:com.tectonic.ui:select:Delete
          - path: adoptionPolicy
            displayName: Adoption policy
            description: Whether to take on an organization that already exists.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:select:Refuse
              - urn:alm:descriptor:com.tectonic.ui:select:Adopt
              - urn:alm:descriptor:com.tectonic.ui:advanced
          - path: unmanagedAccess
            displayName: Undeclared access
            description: Whether access that the spec does not declare is reported or removed.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:select:Report
              - urn:alm:descriptor:com.tectonic.ui:select:Remove
              - urn:alm:descriptor:com.tectonic.ui:advanced
          - path: mode
            displayName: Mode
            description: Plan lists the changes and makes none. Reference only delivers the Secrets of an organization that another cluster manages.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:select:Apply
              - urn:alm:descriptor:com.tectonic.ui:select:Plan
              - urn:alm:descriptor:com.tectonic.ui:select:Reference
              - urn:alm:descriptor:com.tectonic.ui:advanced
          - path: suspend
            displayName: Suspend
            description: Stops all work on the organization. Deleting a suspended resource orphans it.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
              - urn:alm:descriptor:com.tectonic.ui:advanced
          - path: takeOverFrom
            displayName: Take over from
            description: The previous owner, as owner-id/namespace/name.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:text
              - urn:alm:descriptor:com.tectonic.ui:advanced
          - path: allowAttachments
            displayName: Attachments
            description: Other namespaces that may add teams, robots and repositories.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:advanced
          - path: quayTagExpiration
            displayName: Tag expiration
            description: How long a deleted tag can be restored, such as 2w.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:text
              - urn:alm:descriptor:com.tectonic.ui:advanced
          - path: quayUsers
            displayName: Users
            description: User accounts to create. This needs a superuser.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:advanced
          - path: "quayUsers[0].password"
            displayName: Password
            description: Readable by all who can read this resource. Prefer passwordSecretRef.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:password
          - path: quayDefaultPerms
            displayName: Default permissions
            description: Grants that each new repository gets.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:advanced
          - path: quayApplications
            displayName: Applications
            description: OAuth applications.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:advanced
          - path: quayPrune
            displayName: Prune policies
            description: Which tags Quay deletes, in every repository.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:advanced
          - path: quayImmutability
            displayName: Immutability policies
            description: Which tags cannot change, in every repository.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:advanced
          - path: quayQuota
            displayName: Quota
            description: The storage limit. This needs a superuser.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:advanced
          - path: quayQuotaNotifications
            displayName: Quota notifications
            description: Who is told when storage nears or reaches the limit.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:advanced
          - path: quayProxyCache
            displayName: Proxy cache
            description: Makes the organization a cache of another registry.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:advanced
          - path: quayMirror
            displayName: Mirror
            description: Mirrors a namespace of another registry.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:advanced
        statusDescriptors:
          - path: conditions
            displayName: Conditions
            description: Whether Quay matches the spec, and if not, why.
            x-descriptors:
              - urn:alm:descriptor:io.kubernetes.conditions
          - path: host
            displayName: Registry
            description: The Quay that holds the organization.
            x-descriptors:
              - urn:alm:descriptor:text
          - path: ownership
            displayName: Ownership
            description: Whether the organization was created or adopted.
            x-descriptors:
              - urn:alm:descriptor:text
          - path: unmanagedCount
            displayName: Undeclared items
            description: How many things in Quay the spec does not declare.
            x-descriptors:
              - urn:alm:descriptor:text
          - path: pendingChangesCount
            displayName: Pending changes
            description: How many changes wait for approval, or how many Plan mode holds back.
            x-descriptors:
              - urn:alm:descriptor:text
          - path: approvalCode
            displayName: Approval code
            description: The value of the approve annotation that lets the waiting changes go ahead.
            x-descriptors:
              - urn:alm:descriptor:text
          - path: policy.lacks
            displayName: Missing from the baseline
            description: What the organization lacks of its connection's baseline.
            x-descriptors:
              - urn:alm:descriptor:text
          - path: keptRobots
            displayName: Kept robots
            description: The robots that were removed, and are kept without access.
      - name: quayconnections.quay.conclusionxforce.cloud
        version: v1alpha1
        kind: QuayConnection
        displayName: Quay Connection
        description: Lets chosen namespaces manage organizations with credentials that they cannot read.
        specDescriptors:
          - path: secretRef.namespace
            displayName: Secret namespace
            description: The namespace of the credentials.
            x-descriptors:
              - urn:alm:descriptor:io.kubernetes:Namespace
          - path: secretRef.name
            displayName: Secret name
            description: A Secret with quayHost and quayToken.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:text
          - path: firstUser.email
            displayName: First user's e-mail address
            description: Creates the Secret's user, with this address, on a Quay that has no user yet.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:text
              - urn:alm:descriptor:com.tectonic.ui:advanced
          - path: namespaceSelector
            displayName: Namespaces
            description: The namespaces that may use the connection. Omitted selects none.
          - path: organizationNames
            displayName: Organization names
            description: Namespace allows only a namespace's own name, with or without a suffix.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:select:Namespace
              - urn:alm:descriptor:com.tectonic.ui:select:Any
          - path: allow
            displayName: Privileges
            description: What organizations may declare beyond private repositories, robots and member teams.
          - path: assignments
            displayName: Assignments
            description: Organizations that belong to one namespace, whatever their names are.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:advanced
          - path: baseline
            displayName: Baseline
            description: What every organization of this connection holds, beside what it declares.
          - path: baseline.quayTeams
            displayName: Teams
            description: Teams that no organization can redeclare or join.
          - path: baseline.quayRepositoryPerms
            displayName: Grants on every repository
            description: For users and the baseline's teams. No organization can lower them.
          - path: baseline.quayDefaultPerms
            displayName: Default permissions
            description: Grants that each new repository gets at once.
          - path: baseline.quayPrune
            displayName: Prune policies
            description: Which tags Quay deletes, in each organization that has no policy of its own.
          - path: deniedUsers
            displayName: Denied users
            description: They lose every membership, grant and invitation in this cluster's organizations on that Quay, without waiting for approval.
          - path: safeguards.maxRemovals
            displayName: Removals without approval
            description: If more than this many things would be removed within ten minutes, all of them wait for approval.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:number
          - path: safeguards.keepRobotsFor
            displayName: Keep removed robots for
            description: A removed robot loses its access at once, and is deleted after this time. The default is 7d.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:text
          - path: defaultQuota
            displayName: Default quota
            description: The quota of each organization that declares none.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:advanced
        statusDescriptors:
          - path: conditions
            displayName: Conditions
            description: Whether Quay matches the spec, and if not, why.
            x-descriptors:
              - urn:alm:descriptor:io.kubernetes.conditions
          - path: host
            displayName: Registry
            description: The Quay that the credentials are for.
            x-descriptors:
              - urn:alm:descriptor:text
          - path: identity
            displayName: Identity
            description: The user that the credentials belong to.
            x-descriptors:
              - urn:alm:descriptor:text
          - path: version
            displayName: Quay version
            description: Known from Quay 3.16 on.
            x-descriptors:
              - urn:alm:descriptor:text
          - path: organizations
            displayName: Organizations
            description: How many organizations use the connection.
            x-descriptors:
              - urn:alm:descriptor:text
          - path: lackingPolicyCount
            displayName: Lacking the policy
            description: How many of them lack the baseline or a denial, or may.
            x-descriptors:
              - urn:alm:descriptor:text
          - path: lackingPolicy
            displayName: Organizations that lack the policy
            description: The first of them, each with the cause.
          - path: approvalCode
            displayName: Approval code
            description: The value of the approve annotation that lets the baseline's waiting prune policies go ahead.
            x-descriptors:
              - urn:alm:descriptor:text
          - path: unknownDeniedUsers
            displayName: Unknown denied users
            description: Entries of deniedUsers for which Quay has no account. They may be misspelt.
      - name: quayrepositories.quay.conclusionxforce.cloud
        version: v1alpha1
        kind: QuayRepository
        displayName: Quay Repository
        description: A repository, declared beside the application that uses it.
        specDescriptors:
          - path: organizationRef.name
            displayName: Organization
            description: The QuayOrganization to attach to.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:text
          - path: organizationRef.namespace
            displayName: Organization namespace
            description: Its namespace, if not this one.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:text
          - path: name
            displayName: Name in Quay
            description: The default is the resource's name.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:text
          - path: description
            displayName: Description
            description: Shown in Quay.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:text
          - path: visibility
            displayName: Visibility
            description: Anyone can pull from a public repository.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:select:private
              - urn:alm:descriptor:com.tectonic.ui:select:public
          - path: perms
            displayName: Permissions
            description: The teams, robots and users that have access.
          - path: deletionPolicy
            displayName: Deletion policy
            description: What deleting this resource does in Quay. Delete removes the images too.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:select:DeleteIfEmpty
              - urn:alm:descriptor:com.tectonic.ui:select:Orphan
              - urn:alm:descriptor:com.tectonic.ui:select:Delete
          - path: repoState
            displayName: State
            description: Whether the repository takes pushes.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:select:NORMAL
              - urn:alm:descriptor:com.tectonic.ui:select:READ_ONLY
              - urn:alm:descriptor:com.tectonic.ui:select:MIRROR
              - urn:alm:descriptor:com.tectonic.ui:advanced
          - path: autoPruneMethod
            displayName: autoPruneMethod
            description: Another spelling, kept for existing resources.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:hidden
          - path: autoPruneValue
            displayName: autoPruneValue
            description: Another spelling, kept for existing resources.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:hidden
          - path: auto_prune_method
            displayName: auto_prune_method
            description: Another spelling, kept for existing resources.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:hidden
          - path: auto_prune_value
            displayName: auto_prune_value
            description: Another spelling, kept for existing resources.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:hidden
          - path: repo_state
            displayName: repo_state
            description: Another spelling, kept for existing resources.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:hidden
        statusDescriptors:
          - path: conditions
            displayName: Conditions
            description: Whether Quay matches the spec, and if not, why.
            x-descriptors:
              - urn:alm:descriptor:io.kubernetes.conditions
      - name: quaypullsecrets.quay.conclusionxforce.cloud
        version: v1alpha1
        kind: QuayPullSecret
        displayName: Quay Pull Secret
        description: A pull Secret of this name, with the token of a robot that is shared with this namespace.
        resources:
          - {kind: Secret, name: "", version: v1}
        specDescriptors:
          - path: organizationRef.name
            displayName: Organization
            description: The QuayOrganization that has the robot.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:text
          - path: organizationRef.namespace
            displayName: Organization namespace
            description: Its namespace, if not this one.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:text
          - path: robot
            displayName: Robot
            description: The robot's name in Quay.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:text
          - path: serviceAccounts
            displayName: Service accounts
            description: The service accounts that pull with it; * is every account.
          - path: scoped
            displayName: Scoped
            description: Limits the Secret's entries to the robot's organization.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
          - path: labels
            displayName: Secret labels
            description: Labels for the Secret.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:advanced
          - path: annotations
            displayName: Secret annotations
            description: Annotations for the Secret.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:advanced
          - path: data
            displayName: Further keys
            description: Keys beside .dockerconfigjson. A value may hold $(registry), $(username) and $(password).
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:advanced
        statusDescriptors:
          - path: conditions
            displayName: Conditions
            description: Whether the Secret is there, and if not, why.
            x-descriptors:
              - urn:alm:descriptor:io.kubernetes.conditions
      - name: quayrobots.quay.conclusionxforce.cloud
        version: v1alpha1
        kind: QuayRobot
        displayName: Quay Robot
        description: A robot account, with its pull Secret in this namespace.
        resources:
          - {kind: Secret, name: "", version: v1}
        specDescriptors:
          - path: organizationRef.name
            displayName: Organization
            description: The QuayOrganization to attach to.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:text
          - path: organizationRef.namespace
            displayName: Organization namespace
            description: Its namespace, if not this one.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:text
          - path: name
            displayName: Name in Quay
            description: The default is the resource's name.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:text
          - path: description
            displayName: Description
            description: Shown in Quay.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:text
          - path: access
            displayName: Access
            description: Its roles on the organization's repositories.
          - path: secret.name
            displayName: Pull Secret
            description: The Secret to write the token to.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:text
          - path: secret.serviceAccounts
            displayName: Service accounts
            description: The service accounts that pull with it; * is every account.
          - path: secret.scoped
            displayName: Scoped
            description: Limits the Secret's entries to this organization.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
              - urn:alm:descriptor:com.tectonic.ui:advanced
          - path: secret.labels
            displayName: Secret labels
            description: Labels for the Secret.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:advanced
          - path: secret.annotations
            displayName: Secret annotations
            description: Annotations for the Secret.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:advanced
          - path: secret.data
            displayName: Further keys
            description: Keys beside .dockerconfigjson. A value may hold $(registry), $(username) and $(password).
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:advanced
          - path: shareWith
            displayName: Share with
            description: The other namespaces whose QuayPullSecrets may have the token.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:selector:core:v1:Namespace
              - urn:alm:descriptor:com.tectonic.ui:advanced
          - path: rotateEvery
            displayName: Rotate every
            description: How often the token is replaced, such as 30d.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:text
              - urn:alm:descriptor:com.tectonic.ui:advanced
          - path: rotateOverlap
            displayName: Rotation overlap
            description: How long the old login still works after a rotation, such as 24h.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:text
              - urn:alm:descriptor:com.tectonic.ui:advanced
          - path: expiresAt
            displayName: Expires at
            description: From this date or time, such as 2030-01-31, it counts as removed.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:text
              - urn:alm:descriptor:com.tectonic.ui:advanced
        statusDescriptors:
          - path: conditions
            displayName: Conditions
            description: Whether Quay matches the spec, and if not, why.
            x-descriptors:
              - urn:alm:descriptor:io.kubernetes.conditions
          - path: tokenIssuedAt
            displayName: Token issued
            description: When the operator first saw the current token.
            x-descriptors:
              - urn:alm:descriptor:timestamp
      - name: quayteams.quay.conclusionxforce.cloud
        version: v1alpha1
        kind: QuayTeam
        displayName: Quay Team
        description: A team and its members.
        specDescriptors:
          - path: organizationRef.name
            displayName: Organization
            description: The QuayOrganization to attach to.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:text
          - path: organizationRef.namespace
            displayName: Organization namespace
            description: Its namespace, if not this one.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:text
          - path: name
            displayName: Name in Quay
            description: The default is the resource's name.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:text
          - path: description
            displayName: Description
            description: Shown in Quay.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:text
          - path: role
            displayName: Role
            description: The team's rights in the organization.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:select:member
              - urn:alm:descriptor:com.tectonic.ui:select:creator
              - urn:alm:descriptor:com.tectonic.ui:select:admin
          - path: members
            displayName: Members
            description: Users and robots. A given list is exact.
          - path: membersFrom
            displayName: Members from the cluster
            description: Adds the people who have a role in this namespace, or are in an OpenShift group.
          - path: access
            displayName: Access
            description: Its roles on the organization's repositories.
          - path: sync
            displayName: Directory group
            description: Takes the members from an LDAP or OIDC group.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:advanced
          - path: expiresAt
            displayName: Expires at
            description: From this date or time, such as 2030-01-31, it counts as removed.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:text
              - urn:alm:descriptor:com.tectonic.ui:advanced
        statusDescriptors:
          - path: conditions
            displayName: Conditions
            description: Whether Quay matches the spec, and if not, why.
            x-descriptors:
              - urn:alm:descriptor:io.kubernetes.conditions
