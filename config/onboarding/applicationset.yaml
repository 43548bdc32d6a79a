# One Application for each file in teams/. Point the three repoURLs at your repository.
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata:
  name: quay-teams
  namespace: openshift-gitops
spec:
  description: Teams' namespaces, Quay organizations and pull Secrets, and nothing else
  sourceRepos:
    - https://git.example.com/platform/config.git
  destinations:
    - {server: "https://kubernetes.default.svc", namespace: "*"}
  clusterResourceWhitelist:
    - {group: "", kind: Namespace}
  namespaceResourceWhitelist:
    - {group: quay.conclusionxforce.cloud, kind: QuayOrganization}
    - {group: quay.conclusionxforce.cloud, kind: QuayPullSecret}
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: quay-teams
  namespace: openshift-gitops
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - git:
        repoURL: https://git.example.com/platform/config.git
        revision: main
        files:
          - path: config/onboarding/teams/*.yaml
  # Without this, a file that is deleted or moved by mistake takes the team's namespace, and all in it, along.
  syncPolicy:
    preserveResourcesOnDeletion: true
  template:
    metadata:
      name: "quay-team-{{ .team }}"
    spec:
      project: quay-teams
      source:
        repoURL: https://git.example.com/platform/config.git
        targetRevision: main
        path: config/onboarding/chart
        helm:
          # Helm limits a release's name to fewer characters than a team's may have.
          releaseName: quay-team
          valueFiles:
            - "/{{ .path.path }}/{{ .path.filename }}"
      destination:
        server: https://kubernetes.default.svc
        namespace: "{{ .team }}"
      syncPolicy:
        automated:
          selfHeal: true
        syncOptions:
          - ServerSideApply=true
          # With this, an existing namespace keeps the labels that kubectl apply has set, once its last-applied annotation is removed.
          - ClientSideApplyMigration=false
        # On a new cluster the CRD may come later than the teams.
        retry:
          # Each retry takes the newest commit, which may fix the one that failed. Before Argo CD 3.2, remove this field.
          refresh: true
          limit: 20
          backoff:
            duration: 10s
            factor: 2
            maxDuration: 2m
