# OpenShift GitOps writes argocd-cm itself, so the keys of argocd.patch.yaml go into its ArgoCD resource.
#   kubectl -n openshift-gitops patch argocd openshift-gitops --type=merge --patch-file config/gitops/health/openshift-gitops.patch.yaml
spec:
  # A map merges by key. The list resourceHealthChecks would replace the checks that are already there.
  extraConfig:
    resource.customizations.health.quay.conclusionxforce.cloud_QuayConnection: &check |
      -- Argo CD health of every quay.conclusionxforce.cloud kind.
      -- Degraded fails a sync, so it is kept for faults that need a person.
      -- Suspended is never used: it keeps a sync running, and so blocks the commit that would end the pause.
      local status = obj.status or {}
      local conditions = {}
      for _, condition in ipairs(status.conditions or {}) do
        conditions[condition.type] = condition
      end
      local ready, stalled = conditions.Ready, conditions.Stalled

      -- A suspended resource may keep its last conditions, which say nothing about the present.
      if obj.spec ~= nil and obj.spec.suspend then
        return { status = "Healthy", message = "Suspended: spec.suspend is set" }
      end
      if ready == nil or status.observedGeneration ~= obj.metadata.generation then
        return { status = "Progressing", message = "Waiting for the operator" }
      end

      local health = "Progressing"
      -- Changes that wait for approval need a person even beside a fault that may pass.
      if ready.reason == "ApprovalRequired" or (stalled ~= nil and stalled.status == "True") then
        health = "Degraded"
      elseif ready.status == "True" or ready.reason == "Suspended" or ready.reason == "ChangesPending" then
        health = "Healthy"
      end
      return { status = health, message = (ready.reason or "") .. ": " .. (ready.message or "") }
    resource.customizations.health.quay.conclusionxforce.cloud_QuayOrganization: *check
    resource.customizations.health.quay.conclusionxforce.cloud_QuayPullSecret: *check
    resource.customizations.health.quay.conclusionxforce.cloud_QuayRepository: *check
    resource.customizations.health.quay.conclusionxforce.cloud_QuayRobot: *check
    resource.customizations.health.quay.conclusionxforce.cloud_QuayTeam: *check
