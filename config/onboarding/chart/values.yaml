# The name of the namespace and of the organization.
team: ""
# The Quay users who may push to every repository. The list is exact.
members: []
# More of them, from the cluster: {role: edit} is everyone with that role in the namespace, and {group: NAME} an OpenShift Group.
membersFrom: []
# Each is a name, or {name, description, visibility}.
repositories: []
# Other namespaces, which must exist, whose pods may pull. Each gets the Secret quay-pull-<team>, linked to its default account.
pullNamespaces: []
# How often the robots' tokens are replaced, such as 30d, and how long an old one still works, such as 24h.
rotateEvery: ""
rotateOverlap: ""
# Lets the members and the robot push create a repository by pushing to it. The connection must allow CreateRepositories.
createByPush: false
# The organization's address, for a Quay that demands one.
email: ""
# What offboarding does to the organization: DeleteIfEmpty, Delete, Archive or Orphan. Empty leaves it to the operator.
deletionPolicy: ""

# The QuayConnection, and the labels by which it selects the namespace.
connection: central
namespaceLabels:
  quay: enabled
# A Secret in the team's namespace to use instead of the connection. Whoever can read it is a Quay admin.
quaySecret: ""
