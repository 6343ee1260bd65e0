# A rule file for Prometheus. Several replicas can report the same gauge, so gauges are never added up across them.
groups:
  - name: giveway
    rules:
      - alert: GivewayNotDeciding
        expr: absent(giveway_view_live == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of giveway has a current view of the cluster.
          description: Gated pods wait meanwhile. Read the controller's log. `giveway kube release` lets them all go.
      - alert: GivewayRoundsFailing
        expr: sum(increase(giveway_failed_rounds_total[2m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Rounds give no decision.
          description: A failed round admits no pods. The controller's log names the plugin or the input.
      - alert: GivewayRoundsSlow
        expr: sum(rate(giveway_round_seconds_sum[10m])) / sum(rate(giveway_round_seconds_count[10m])) > 10
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A round takes {{ $value | humanizeDuration }} on average.
          description: Pods are admitted late. Give the controller more CPU.
      - alert: GivewayActionsFailing
        expr: sum by (action) (increase(giveway_actions_total{outcome="failed"}[10m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The action {{ $labels.action }} keeps failing.
          description: The controller's log has the API server's answer. A right may be missing.
      - alert: GivewayPolicyRefused
        expr: min(giveway_policy_sound) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The policy file is refused.
          description: The controller keeps the last good policy, but cannot start again. Its log names the fault.
      - alert: GivewayJournalNotWritten
        expr: min(giveway_journal_sound) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The journal cannot be written.
          description: The controller goes on, and reports will have a gap. The volume may be full.
      - alert: GivewayUnmappedPods
        expr: max(giveway_pods{state="unmapped"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} gated pods are in namespaces that have no queue."
          description: They wait for ever. The controller's log names the namespaces.
      - alert: GivewayQueueStarved
        expr: |
          max by (queue) (giveway_queue_longest_wait_seconds) > 1800
          and on (queue) giveway_queue_guarantee > 0
          unless on (queue) giveway_queue_usage >= (giveway_queue_guarantee > 0)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.queue }} is below its guarantee, and an app has waited {{ $value | humanizeDuration }}."
          description: The app's Waiting Event says why, and so does `giveway why`.
      - alert: GivewayManyEvictions
        expr: sum by (queue) (increase(giveway_queue_evictions_total[1h])) > 100
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.queue }} lost {{ $value | humanize }} pods in an hour."
          description: "`giveway report` says who took their room, and what that cost."
