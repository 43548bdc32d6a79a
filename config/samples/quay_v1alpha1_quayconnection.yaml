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
  safeguards: {maxRemovals: 5, keepRobotsFor: 7d}
