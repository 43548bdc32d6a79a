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
          secret:
            name: quay-push
        - name: pull
          description: Pulls for the team's pods
          secret:
            name: quay-pull
            serviceAccounts: [default]
      quayTeams:
        - name: developers
          members: ${{MEMBERS}}
      # Quay gives these to a new repository at once, however it is created.
      quayDefaultPerms:
        - {name: developers, type: team, role: write}
        - {name: push, type: robot, role: write}
        - {name: pull, type: robot, role: read}
      # The operator keeps these on every repository.
      quayRepositoryPerms:
        - {name: developers, type: team, role: write}
        - {name: push, type: robot, role: write}
        - {name: pull, type: robot, role: read}
      quayRepositories: ${{REPOSITORIES}}
