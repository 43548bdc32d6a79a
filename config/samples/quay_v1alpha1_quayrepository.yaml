apiVersion: quay.conclusionxforce.cloud/v1alpha1
kind: QuayRepository
metadata:
  name: web
spec:
  organizationRef:
    name: payments
  visibility: private
  description: The checkout pages
