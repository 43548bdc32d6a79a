apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata:
  name: quay-config-operator
  namespace: quay-config-operator
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
spec:
  name: quay-config-operator
  channel: stable
  source: quay-config-operator
  sourceNamespace: quay-config-operator
  installPlanApproval: Automatic
  config:
    env:
      # A name that no other cluster uses, so that this one finds its organizations again after a rebuild.
      # Empty means the UID of kube-system.
      - name: OWNER_ID
        value: ""
