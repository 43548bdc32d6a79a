# Cases for "promtool test rules". alerts_test.go writes rules.json beside a copy of this file.
# A series has one value a minute: "1x9" is ten times 1, and "0+2x9" counts up in steps of 2.
rule_files: [rules.json]
evaluation_interval: 1m
tests:
  - name: the operator is down only when no replica answers
    interval: 1m
    input_series:
      - {series: 'up{job="quay-config-operator-metrics", pod="a"}', values: 0x40}
      - {series: 'up{job="quay-config-operator-metrics", pod="b"}', values: 1x19 0x20}
    alert_rule_test:
      - {eval_time: 29m, alertname: QuayOperatorDown, exp_alerts: []}
      - eval_time: 30m
        alertname: QuayOperatorDown
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The Quay Configuration Operator cannot be scraped.
              description: Organizations may not be converging. Check the pod in the namespace quay-config-operator.

  - name: a resource is not ready, whatever the reason becomes, unless a person paused it
    interval: 1m
    input_series:
      - {series: 'quay_operator_resource_ready{kind="QuayTeam", namespace="shop", name="devs", reason="QuayUnavailable"}', values: 0x7 stale}
      - {series: 'quay_operator_resource_ready{kind="QuayTeam", namespace="shop", name="devs", reason="InvalidSpec"}', values: _x8 0x10}
      - {series: 'quay_operator_resource_ready{kind="QuayConnection", name="central", reason="SecretMissing"}', values: 0x20}
      # As OpenShift's user workload monitoring stores it.
      - {series: 'quay_operator_resource_ready{kind="QuayRobot", namespace="operator", exported_namespace="shop", name="ci", reason="Conflict"}', values: 0x20}
      - {series: 'quay_operator_resource_ready{kind="QuayOrganization", namespace="shop", name="a", reason="Converged"}', values: 1x20}
      - {series: 'quay_operator_resource_ready{kind="QuayOrganization", namespace="shop", name="b", reason="Suspended"}', values: 0x20}
      - {series: 'quay_operator_resource_ready{kind="QuayOrganization", namespace="shop", name="c", reason="ChangesPending"}', values: 0x20}
      - {series: 'quay_operator_resource_ready{kind="QuayOrganization", namespace="shop", name="d", reason="ApprovalRequired"}', values: 0x20}
      # Work under way counts like any other reason, so it is silent unless it goes on for too long.
      - {series: 'quay_operator_resource_ready{kind="QuayOrganization", namespace="shop", name="e", reason="Progressing"}', values: 0x9 stale}
      - {series: 'quay_operator_resource_ready{kind="QuayOrganization", namespace="shop", name="e", reason="Converged"}', values: _x10 1x10}
    alert_rule_test:
      - {eval_time: 14m, alertname: QuayResourceNotReady, exp_alerts: []}
      - eval_time: 15m
        alertname: QuayResourceNotReady
        exp_alerts:
          - exp_labels: {severity: warning, kind: QuayTeam, namespace: shop, name: devs}
            exp_annotations:
              summary: A Quay resource is not ready.
              description: QuayTeam shop/devs has not been ready for 15 minutes. Its Ready condition says why, and what to do.
          - exp_labels: {severity: warning, kind: QuayRobot, namespace: operator, exported_namespace: shop, name: ci}
            exp_annotations:
              summary: A Quay resource is not ready.
              description: QuayRobot shop/ci has not been ready for 15 minutes. Its Ready condition says why, and what to do.
          - exp_labels: {severity: warning, kind: QuayConnection, name: central}
            exp_annotations:
              summary: A Quay resource is not ready.
              description: QuayConnection central has not been ready for 15 minutes. Its Ready condition says why, and what to do.

  - name: changes wait until they are approved
    interval: 1m
    input_series:
      - {series: 'quay_operator_waiting_removals{namespace="shop", name="payments"}', values: 7x9 0x5}
    alert_rule_test:
      - {eval_time: 4m, alertname: QuayApprovalRequired, exp_alerts: []}
      - eval_time: 5m
        alertname: QuayApprovalRequired
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, name: payments}
            exp_annotations:
              summary: Changes wait for approval.
              description: >-
                shop/payments has 7 changes waiting, listed in status.pendingChanges. Revert the change, or approve it as the
                Ready condition says. Until then, they are not made in Quay, and any access that they would take away still works.
      - {eval_time: 10m, alertname: QuayApprovalRequired, exp_alerts: []}

  - name: a policy that does not spread
    interval: 1m
    input_series:
      - {series: 'quay_operator_connection_organizations_lacking_policy{name="central"}', values: 0x9 2x30}
    alert_rule_test:
      - {eval_time: 24m, alertname: QuayPolicyLacking, exp_alerts: []}
      - eval_time: 25m
        alertname: QuayPolicyLacking
        exp_alerts:
          - exp_labels: {severity: warning, name: central}
            exp_annotations: &two-lacking
              summary: Organizations lack their connection's baseline or a denial.
              description: >-
                2 organizations of QuayConnection central lack its baseline or a denial, so a denied user may still have access.
                Its status.lackingPolicy names them, each with the cause.

  - name: a rollout that advances gets two hours
    interval: 1m
    input_series:
      - {series: 'quay_operator_connection_organizations_lacking_policy{name="central"}', values: 0x9 138-1x137}
    alert_rule_test:
      - {eval_time: 2h20m, alertname: QuayPolicyLacking, exp_alerts: []}
      - eval_time: 2h26m
        alertname: QuayPolicyLacking
        exp_alerts:
          - exp_labels: {severity: warning, name: central}
            exp_annotations: *two-lacking

  - name: resyncs are more than a period late
    interval: 1m
    input_series:
      - {series: quay_operator_resync_period_seconds, values: 300x40}
      - {series: quay_operator_resync_delay_seconds, values: 300x19 420x20}
    alert_rule_test:
      - {eval_time: 34m, alertname: QuayResyncsStretched, exp_alerts: []}
      - eval_time: 35m
        alertname: QuayResyncsStretched
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Resyncs wait longer than the resync period.
              description: >-
                A resync has been due for 7m 0s, so drift is repaired late. Sign in with a password instead of a token,
                raise QUAY_CONCURRENCY or QUAY_QPS if Quay has room, or lengthen RESYNC_PERIOD.

  - name: a forced orphan shows for an hour
    interval: 1m
    input_series:
      - {series: quay_operator_forced_orphans_total, values: 0x9 1x70}
    alert_rule_test:
      - {eval_time: 9m, alertname: QuayOrganizationForcedOrphan, exp_alerts: []}
      - eval_time: 10m
        alertname: QuayOrganizationForcedOrphan
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: An organization was left in Quay so that its namespace could be deleted.
              description: The operator's log names it. Delete it in Quay, or adopt it again.
      - {eval_time: 71m, alertname: QuayOrganizationForcedOrphan, exp_alerts: []}

  - name: server errors and missing replies are failures
    interval: 1m
    input_series:
      - {series: 'quay_operator_quay_requests_total{code="200"}', values: 0+60x30}
      - {series: 'quay_operator_quay_requests_total{code="502"}', values: 0+10x30}
      - {series: 'quay_operator_quay_requests_total{code="0"}', values: 0+10x30}
    alert_rule_test:
      - {eval_time: 14m, alertname: QuayRequestsFailing, exp_alerts: []}
      - eval_time: 17m
        alertname: QuayRequestsFailing
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Quay fails the operator's requests.
              description: 25% of requests get a server error or no answer. Check Quay and the way to it.

  - name: refusals and a few errors are not
    interval: 1m
    input_series:
      - {series: 'quay_operator_quay_requests_total{code="200"}', values: 0+60x30}
      - {series: 'quay_operator_quay_requests_total{code="404"}', values: 0+35x30}
      - {series: 'quay_operator_quay_requests_total{code="502"}', values: 0+5x30}
    alert_rule_test:
      - {eval_time: 30m, alertname: QuayRequestsFailing, exp_alerts: []}

  - name: drift recurs with the fourth repair, however large each is
    interval: 1m
    input_series:
      - {series: 'quay_operator_drift_repairs_total{namespace="shop", name="payments"}', values: 0x9 20x9 21x9 22x9 23x9}
    alert_rule_test:
      - {eval_time: 39m, alertname: QuayDriftRecurring, exp_alerts: []}
      - eval_time: 40m
        alertname: QuayDriftRecurring
        exp_alerts:
          - exp_labels: {severity: info, namespace: shop, name: payments}
            exp_annotations:
              summary: Something keeps changing an organization in Quay.
              description: shop/payments was repaired 4 times in an hour. Quay's usage log shows who else writes to it.

  - name: undeclared access stays for an hour
    interval: 1m
    input_series:
      - {series: 'quay_operator_unmanaged_items{namespace="shop", name="payments"}', values: 3x60}
      - {series: 'quay_operator_unmanaged_items{namespace="shop", name="clean"}', values: 0x60}
    alert_rule_test:
      - {eval_time: 59m, alertname: QuayUndeclaredAccess, exp_alerts: []}
      - eval_time: 1h
        alertname: QuayUndeclaredAccess
        exp_alerts:
          - exp_labels: {severity: info, namespace: shop, name: payments}
            exp_annotations:
              summary: An organization has access that its spec does not declare.
              description: shop/payments has 3 undeclared items, listed in status.unmanaged. Declare or remove them.
