# Example rules for Prometheus; list this file under rule_files. See docs/monitoring.md.
# Where one Prometheus scrapes several deployments, add their label, such as job, to each "by" and "on".
groups:
  - name: whyso
    rules:
      - record: whyso:feature_values:increase1h
        expr: sum by (model, version, feature, bin) (increase(whyso_feature_values_total[1h]))

      # A few hundred records give a high index by chance, so a quieter hour gets none.
      - record: whyso:feature_share:1h
        expr: |
          clamp_min(
            whyso:feature_values:increase1h
              / on (model, version, feature) group_left ()
            (sum by (model, version, feature) (whyso:feature_values:increase1h) >= 500),
            0.0001
          )

      - record: whyso:feature_share:training
        expr: clamp_min(max by (model, version, feature, bin) (whyso_feature_training_share), 0.0001)

      - record: whyso:feature_psi:1h
        expr: |
          sum by (model, version, feature) (
            (whyso:feature_share:1h - whyso:feature_share:training)
              * ln(whyso:feature_share:1h / whyso:feature_share:training)
          )

      - record: whyso:positive_probability:mean1h
        expr: |
          sum by (model, version) (increase(whyso_positive_probability_sum[1h]))
            / (sum by (model, version) (increase(whyso_positive_probability_count[1h])) >= 500)

      - alert: WhysoFeatureDrift
        expr: whyso:feature_psi:1h >= 0.1
        for: 6h
        labels: {severity: info}
        annotations:
          summary: '{{ $labels.feature }} has shifted from the training data of {{ $labels.model }}@{{ $labels.version }}.'

      - alert: WhysoFeatureDriftLarge
        expr: whyso:feature_psi:1h >= 0.25
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.feature }} is far from the training data of {{ $labels.model }}@{{ $labels.version }}.'

      - alert: WhysoRiskMoved
        expr: abs(whyso:positive_probability:mean1h / (whyso:positive_probability:mean1h offset 1w) - 1) > 0.25
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: 'The mean risk from {{ $labels.model }}@{{ $labels.version }} is over 25% away from that of a week ago.'

      - alert: WhysoShadowFails
        expr: sum by (model, version) (increase(whyso_shadow_dropped_total{cause="failed"}[10m])) > 0
        for: 15m
        labels: {severity: info}
        annotations:
          summary: 'The shadow {{ $labels.model }}@{{ $labels.version }} gives no answers; the log of the server says why.'
