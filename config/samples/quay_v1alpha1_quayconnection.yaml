# Lets namespaces labelled quay=enabled use the platform's credentials, with "connectionRef: {name: central}".
apiVersion: quay.conclusionxforce.cloud/v1alpha1
kind: QuayConnection
metadata:
  name: central
spec:
  secretRef:
    namespace: quay-config-operator
    name: quay-secret
  namespaceSelector:
    matchLabels:
      quay: enabled
  safeguards: {maxRemovals: 5}
  # Whoever is listed here loses all access in this cluster's organizations on that Quay.
  deniedUsers: []
  # The rest gives access and deletes tags in every organization, so it is off until you choose it.
  # allow: [CreateRepositories]
  # baseline:
  #   quayTeams: [{name: security, members: [carol], access: [{role: read}]}]
  #   quayPrune: [{method: date, value: 30d, tagPattern: "^pr-"}]
