# OpenShift's user workload monitoring ignores honorLabels, and moves a resource's namespace to
# exported_namespace. The rules keep both labels and name whichever is set.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: quay-config-operator
spec:
  groups:
    - name: quay-config-operator
      rules:
        - alert: QuayOperatorDown
          expr: absent(up{job="quay-config-operator-metrics"} == 1)
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: The Quay Configuration Operator cannot be scraped.
            description: Organizations may not be converging. Check the pod in the namespace quay-config-operator.
        # The reason is left out of the grouping, so that a change of reason does not restart the wait.
        - alert: QuayResourceNotReady
          expr: max by (kind, namespace, exported_namespace, name) (quay_operator_resource_ready{reason!~"ApprovalRequired|ChangesPending|Suspended"}) == 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: A Quay resource is not ready.
            description: >-
              {{ $labels.kind }} {{ if ne $labels.kind "QuayConnection" }}{{ or $labels.exported_namespace $labels.namespace }}/{{ end }}{{ $labels.name }}
              has not been ready for 15 minutes. Its Ready condition says why, and what to do.
        # The wait leaves time for a revert, or for an approval that is already on its way.
        - alert: QuayApprovalRequired
          expr: max by (namespace, exported_namespace, name) (quay_operator_waiting_removals) > 0
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: Changes wait for approval.
            description: >-
              {{ or $labels.exported_namespace $labels.namespace }}/{{ $labels.name }} has {{ $value }} changes waiting,
              listed in status.pendingChanges. Revert the change, or approve it as the Ready condition says.
              Until then, they are not made in Quay, and any access that they would take away still works.
        # Every organization counts as lacking when a rollout begins. The second clause gives one that still advances two hours.
        - alert: QuayPolicyLacking
          expr: >-
            max by (name) (quay_operator_connection_organizations_lacking_policy) > 0
            unless (
              max by (name) (quay_operator_connection_organizations_lacking_policy)
              < max by (name) (max_over_time(quay_operator_connection_organizations_lacking_policy[5m]))
              unless max by (name) (min_over_time(quay_operator_connection_organizations_lacking_policy[2h])) > 0
            )
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: Organizations lack their connection's baseline or a denial.
            description: >-
              {{ $value }} organizations of QuayConnection {{ $labels.name }} lack its baseline or a denial, so a denied user
              may still have access. Its status.lackingPolicy names them, each with the cause.
        - alert: QuayResyncsStretched
          expr: max(quay_operator_resync_delay_seconds) > max(quay_operator_resync_period_seconds)
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: Resyncs wait longer than the resync period.
            description: >-
              A resync has been due for {{ $value | humanizeDuration }}, so drift is repaired late. Sign in with a password
              instead of a token, raise QUAY_CONCURRENCY or QUAY_QPS if Quay has room, or lengthen RESYNC_PERIOD.
        - alert: QuayOrganizationForcedOrphan
          expr: sum(increase(quay_operator_forced_orphans_total[1h])) > 0
          labels: {severity: warning}
          annotations:
            summary: An organization was left in Quay so that its namespace could be deleted.
            description: The operator's log names it. Delete it in Quay, or adopt it again.
        - alert: QuayRequestsFailing
          expr: >-
            sum(rate(quay_operator_quay_requests_total{code!~"[234].."}[15m]))
            / sum(rate(quay_operator_quay_requests_total[15m])) > 0.1
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: Quay fails the operator's requests.
            description: "{{ $value | humanizePercentage }} of requests get a server error or no answer. Check Quay and the way to it."
        - alert: QuayDriftRecurring
          expr: sum by (namespace, exported_namespace, name) (changes(quay_operator_drift_repairs_total[1h])) > 3
          labels: {severity: info}
          annotations:
            summary: Something keeps changing an organization in Quay.
            description: >-
              {{ or $labels.exported_namespace $labels.namespace }}/{{ $labels.name }} was repaired {{ $value }} times in an hour.
              Quay's usage log shows who else writes to it.
        - alert: QuayUndeclaredAccess
          expr: max by (namespace, exported_namespace, name) (quay_operator_unmanaged_items) > 0
          for: 1h
          labels: {severity: info}
          annotations:
            summary: An organization has access that its spec does not declare.
            description: >-
              {{ or $labels.exported_namespace $labels.namespace }}/{{ $labels.name }} has {{ $value }} undeclared items,
              listed in status.unmanaged. Declare or remove them.
