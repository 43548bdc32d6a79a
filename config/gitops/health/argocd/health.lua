-- Argo CD health of every quay.conclusionxforce.cloud kind.
-- Degraded fails a sync, so it is kept for faults that need a person.
local status = obj.status or {}
local conditions = {}
for _, condition in ipairs(status.conditions or {}) do
  conditions[condition.type] = condition
end
local ready, stalled = conditions.Ready, conditions.Stalled

-- A suspended resource may keep its last conditions, which say nothing about the present.
if obj.spec ~= nil and obj.spec.suspend then
  return { status = "Suspended", message = "spec.suspend is set" }
end
if ready == nil or status.observedGeneration ~= obj.metadata.generation then
  return { status = "Progressing", message = "Waiting for the operator" }
end

local health = "Progressing"
-- Changes that wait for approval need a person even beside a fault that may pass. Suspended would keep the sync running, and block the revert.
if ready.reason == "ApprovalRequired" or (stalled ~= nil and stalled.status == "True") then
  health = "Degraded"
elseif ready.status == "True" then
  health = "Healthy"
elseif ready.reason == "ChangesPending" then
  health = "Suspended"
end
return { status = health, message = (ready.reason or "") .. ": " .. (ready.message or "") }
