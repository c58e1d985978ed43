# What to do about each is under "Alerts" in docs/operating.md. alerts.test.yml shows each firing and quiet.
groups:
  - name: wellworn
    rules:
      # A stopped container leaves DNS, so its `up` is absent rather than 0.
      - alert: ServiceDown
        expr: >-
          max by (service) (up{service=~"ingest|trips|model|query"}) == 0
          or absent(up{service="ingest"}) or absent(up{service="trips"})
          or absent(up{service="model"}) or absent(up{service="query"})
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No replica of the {{ $labels.service }} service answers

      - alert: ServiceRestarting
        expr: max by (service) (changes(wellworn_process_start_time_seconds[15m])) >= 3
        labels: { severity: warning }
        annotations:
          summary: The {{ $labels.service }} service keeps restarting

      - alert: StoreUnreachable
        expr: min by (store) (wellworn_store_up) == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: A service cannot use {{ $labels.store }}

      - alert: Trouble
        expr: min by (kind) (wellworn_trouble_since_timestamp_seconds)
        labels: { severity: critical }
        annotations:
          summary: A service reports {{ $labels.kind }}; `wellworn status` says what to do

      - alert: TripsFallingBehind
        expr: sum(max by (partition) (wellworn_consumer_lag_records)) > 1000
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Fixes are waiting for the trips service

      - alert: StaysSlow
        expr: histogram_quantile(0.95, sum by (le) (rate(wellworn_fix_to_stay_seconds_bucket[5m]))) > 10
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Stays appear more than 10 s after their fixes

      - alert: FixesRejected
        expr: >-
          sum by (app) (increase(wellworn_fixes_rejected_total[30m])) > 100
          unless sum by (app) (increase(wellworn_fixes_accepted_total[30m]))
          > 4 * sum by (app) (increase(wellworn_fixes_rejected_total[30m]))
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Over a fifth of what {{ $labels.app }} sends is rejected

      - alert: RecordsMalformed
        expr: sum by (topic) (increase(wellworn_records_skipped_total{reason="malformed"}[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: Records on the {{ $labels.topic }} topic cannot be read

      - alert: BuildsFailing
        expr: >-
          sum(increase(wellworn_model_builds_total{outcome="failed"}[30m])) > 0
          unless sum(increase(wellworn_model_builds_total{outcome="published"}[30m])) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Model builds fail, and the last model stays in service

      # The other regions go on being published, so BuildsFailing stays quiet.
      - alert: RegionsFailing
        expr: max(wellworn_model_failed_regions) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Some regions fail to build, and keep their last models until something is withdrawn

      # A model that is old because no data has changed is not stale.
      - alert: ModelStale
        expr: >-
          time() - (
            max(wellworn_model_current_timestamp_seconds)
            or max(wellworn_process_start_time_seconds{service="model"})
          ) > 3 * max(wellworn_model_rebuild_interval_seconds) + 600
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The model has missed several rebuilds

      - alert: ModelNotLoaded
        expr: (min(wellworn_model_version) or vector(0)) < max(wellworn_model_published_version)
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: A query replica does not serve the published model

      - alert: RequestsFailing
        expr: >-
          sum by (service) (rate(wellworn_http_requests_total{status=~"5..", route=~"/v1/.*"}[5m]))
          > 0.02 * sum by (service) (rate(wellworn_http_requests_total{route=~"/v1/.*"}[5m]))
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: The {{ $labels.service }} service fails over 2% of requests

      - alert: QueriesSlow
        expr: >-
          histogram_quantile(0.95, sum by (le) (rate(
            wellworn_http_request_seconds_bucket{route=~"/v1/(places|sequences|experts|recommendations|next|itinerary)"}[5m]
          ))) > 0.25
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: One query in twenty takes more than 250 ms
