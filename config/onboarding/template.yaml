apiVersion: template.openshift.io/v1
kind: Template
metadata:
  name: quay-team
  annotations:
    description: A team's namespace and its Quay organization.
parameters:
  - name: TEAM
    description: The name of the namespace and of the organization.
    required: true
  - name: MEMBERS
    description: The Quay users who may push, as JSON, such as ["alice","bob"].
    value: "[]"
  - name: MEMBERS_FROM
    description: More of them, from the cluster, as JSON, such as [{"role":"edit"}] or [{"group":"pay-devs"}].
    value: "null"
  - name: PULL_NAMESPACES
    description: The namespaces in which a QuayPullSecret may ask for the robot pull, as JSON, such as ["prod"]. The default names none.
    value: '[""]'
  - name: ROTATE_EVERY
    description: How often the robots' tokens are replaced, such as 30d.
    value: "null"
  - name: ROTATE_OVERLAP
    description: How long an old token still works, such as 24h.
    value: "null"
  - name: REPOSITORIES
    description: The repositories, as JSON, such as [{"name":"api"}].
    value: "[]"
  - name: EMAIL
    description: The organization's e-mail address. Quay 3.12 to 3.17 demands one if it sends mail.
    value: ""
  - name: CONNECTION
    description: The QuayConnection to use.
    value: central
objects:
  - apiVersion: v1
    kind: Namespace
    metadata:
      name: ${TEAM}
      labels:
        quay: enabled
  - apiVersion: quay.conclusionxforce.cloud/v1alpha1
    kind: QuayOrganization
    metadata:
      name: ${TEAM}
      namespace: ${TEAM}
    spec:
      connectionRef:
        name: ${CONNECTION}
      quayOrgEmail: "${EMAIL}"
      quayRobots:
        - name: push
          description: Pushes from the team's pipelines
          access: [{role: write}]
          rotateEvery: ${{ROTATE_EVERY}}
          rotateOverlap: ${{ROTATE_OVERLAP}}
          secret:
            name: quay-push
        - name: pull
          description: Pulls for the team's pods
          access: [{role: read}]
          rotateEvery: ${{ROTATE_EVERY}}
          rotateOverlap: ${{ROTATE_OVERLAP}}
          shareWith:
            matchExpressions:
              - key: kubernetes.io/metadata.name
                operator: In
                values: ${{PULL_NAMESPACES}}
          secret:
            name: quay-pull
            serviceAccounts: [default]
      quayTeams:
        - name: developers
          members: ${{MEMBERS}}
          membersFrom: ${{MEMBERS_FROM}}
          access: [{role: write}]
      quayRepositories: ${{REPOSITORIES}}
