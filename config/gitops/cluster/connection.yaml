# The Secret does not belong in git. Until it arrives, this connection shows SecretMissing.
apiVersion: quay.conclusionxforce.cloud/v1alpha1
kind: QuayConnection
metadata:
  name: central
  annotations:
    argocd.argoproj.io/sync-wave: "0"
    # OLM installs the CRD some time after the Subscription. The Application's retries wait for it.
    argocd.argoproj.io/sync-options: SkipDryRunOnMissingResource=true
spec:
  secretRef:
    namespace: quay-config-operator
    name: quay-secret
  namespaceSelector:
    matchLabels:
      quay: enabled
  safeguards: {maxRemovals: 5}
