# promtool test rules deploy/prometheus/alerts.test.yml
# Series have a value a minute. A case without exp_alerts expects silence.
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: one replica is enough, and a service that leaves DNS is down
    interval: 1m
    input_series:
      - { series: 'up{service="ingest"}', values: 1x20 }
      - { series: 'up{service="model"}', values: 1x10 stale }
      - { series: 'up{service="trips"}', values: 1x10 0x9 }
      - { series: 'up{service="query", instance="a"}', values: 0x20 }
      - { series: 'up{service="query", instance="b"}', values: 1x20 }
    alert_rule_test:
      - { alertname: ServiceDown, eval_time: 12m }
      - alertname: ServiceDown
        eval_time: 14m
        exp_alerts:
          - exp_labels: { severity: critical, service: model }
            exp_annotations: { summary: No replica of the model service answers }
          - exp_labels: { severity: critical, service: trips }
            exp_annotations: { summary: No replica of the trips service answers }

  - name: one restart is no loop
    interval: 1m
    input_series:
      - { series: 'wellworn_process_start_time_seconds{service="trips"}', values: 1x4 2x4 3 4 5 }
    alert_rule_test:
      - { alertname: ServiceRestarting, eval_time: 9m }
      - alertname: ServiceRestarting
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: warning, service: trips }
            exp_annotations: { summary: The trips service keeps restarting }

  - name: a blip is no outage
    interval: 1m
    input_series:
      - { series: 'wellworn_store_up{store="redis", instance="a"}', values: 1 0 1 1 0 0 0 }
      - { series: 'wellworn_store_up{store="redis", instance="b"}', values: 1x6 }
    alert_rule_test:
      - { alertname: StoreUnreachable, eval_time: 1m }
      - alertname: StoreUnreachable
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: critical, store: redis }
            exp_annotations: { summary: A service cannot use redis }

  - name: each kind of trouble is one alert, for as long as it lasts
    interval: 1m
    input_series:
      - { series: 'wellworn_trouble_since_timestamp_seconds{kind="records_lost", instance="a"}', values: _ 60x3 stale }
      - { series: 'wellworn_trouble_since_timestamp_seconds{kind="records_lost", instance="b"}', values: _ 61x3 stale }
      - { series: 'wellworn_trouble_since_timestamp_seconds{kind="partitions_changed"}', values: _ 60x3 stale }
      - { series: 'wellworn_trouble_since_timestamp_seconds{kind="build_hung"}', values: _ 60x3 stale }
    alert_rule_test:
      - { alertname: Trouble, eval_time: 0m }
      - alertname: Trouble
        eval_time: 2m
        exp_alerts:
          - exp_labels: { severity: critical, kind: records_lost }
            exp_annotations: { summary: A service reports records_lost; `wellworn status` says what to do }
          - exp_labels: { severity: critical, kind: partitions_changed }
            exp_annotations: { summary: A service reports partitions_changed; `wellworn status` says what to do }
          - exp_labels: { severity: critical, kind: build_hung }
            exp_annotations: { summary: A service reports build_hung; `wellworn status` says what to do }
      - { alertname: Trouble, eval_time: 6m }

  - name: lag adds up over partitions, not over those who report it
    interval: 1m
    input_series:
      - { series: 'wellworn_consumer_lag_records{partition="0", instance="a"}', values: 600x40 }
      - { series: 'wellworn_consumer_lag_records{partition="0", instance="b"}', values: 600x40 }
      - { series: 'wellworn_consumer_lag_records{partition="1", instance="a"}', values: 0x20 600x19 }
    alert_rule_test:
      - { alertname: TripsFallingBehind, eval_time: 20m }
      - alertname: TripsFallingBehind
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: Fixes are waiting for the trips service }

  - name: stays turn slow
    interval: 1m
    input_series:
      - { series: 'wellworn_fix_to_stay_seconds_bucket{le="1"}', values: 0+10x20 200x24 }
      - { series: 'wellworn_fix_to_stay_seconds_bucket{le="60"}', values: 0+10x45 }
      - { series: 'wellworn_fix_to_stay_seconds_bucket{le="+Inf"}', values: 0+10x45 }
    alert_rule_test:
      - { alertname: StaysSlow, eval_time: 20m }
      - alertname: StaysSlow
        eval_time: 45m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: Stays appear more than 10 s after their fixes }

  - name: a small share of rejections is normal, and an app with nothing accepted is not
    interval: 1m
    input_series:
      - { series: 'wellworn_fixes_accepted_total{app="owntracks"}', values: 0+1000x60 }
      - { series: 'wellworn_fixes_rejected_total{app="owntracks", reason="null_island"}', values: 0+20x60 }
      - { series: 'wellworn_fixes_rejected_total{app="osmand", reason="clock_in_past"}', values: 0x30 20+20x29 }
    alert_rule_test:
      - { alertname: FixesRejected, eval_time: 30m }
      - alertname: FixesRejected
        eval_time: 60m
        exp_alerts:
          - exp_labels: { severity: warning, app: osmand }
            exp_annotations: { summary: Over a fifth of what osmand sends is rejected }

  - name: skipping a deleted user's records is normal
    interval: 1m
    input_series:
      - { series: 'wellworn_records_skipped_total{topic="fixes", reason="user_deleted"}', values: 0+5x10 }
      - { series: 'wellworn_records_skipped_total{topic="fixes", reason="malformed"}', values: 0x5 1x4 }
    alert_rule_test:
      - { alertname: RecordsMalformed, eval_time: 5m }
      - alertname: RecordsMalformed
        eval_time: 8m
        exp_alerts:
          - exp_labels: { severity: warning, topic: fixes }
            exp_annotations: { summary: Records on the fixes topic cannot be read }

  - name: builds fail until one succeeds
    interval: 1m
    input_series:
      - { series: 'wellworn_model_builds_total{outcome="failed"}', values: 0+1x10 10x9 }
      - { series: 'wellworn_model_builds_total{outcome="published"}', values: 0x10 1x9 }
    alert_rule_test:
      - alertname: BuildsFailing
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: "Model builds fail, and the last model stays in service" }
      - { alertname: BuildsFailing, eval_time: 12m }

  - name: a region fails until it is built
    interval: 1m
    input_series:
      - { series: wellworn_model_failed_regions, values: 1x14 0x5 }
    alert_rule_test:
      - { alertname: RegionsFailing, eval_time: 5m }
      - alertname: RegionsFailing
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: "Some regions fail to build, and keep their last models until something is withdrawn" }
      - { alertname: RegionsFailing, eval_time: 16m }

  - name: a model is stale an hour after it was last up to date
    interval: 1m
    input_series:
      - { series: wellworn_model_rebuild_interval_seconds, values: 900x130 }
      - { series: 'wellworn_process_start_time_seconds{service="model"}', values: 0x130 }
      - { series: wellworn_model_current_timestamp_seconds, values: 0+60x60 3600x69 }
    alert_rule_test:
      - { alertname: ModelStale, eval_time: 110m }
      - alertname: ModelStale
        eval_time: 125m
        exp_alerts: &stale
          - exp_labels: { severity: warning }
            exp_annotations: { summary: The model has missed several rebuilds }

  - name: a first build that never ends makes the model stale too
    interval: 1m
    input_series:
      - { series: wellworn_model_rebuild_interval_seconds, values: 900x70 }
      - { series: 'wellworn_process_start_time_seconds{service="model"}', values: 0x70 }
    alert_rule_test:
      - { alertname: ModelStale, eval_time: 65m, exp_alerts: *stale }

  - name: one replica stays on an old model
    interval: 1m
    input_series:
      - { series: wellworn_model_published_version, values: 7x10 8x9 }
      - { series: 'wellworn_model_version{instance="a"}', values: 7x10 8x9 }
      - { series: 'wellworn_model_version{instance="b"}', values: 7x20 }
    alert_rule_test:
      - { alertname: ModelNotLoaded, eval_time: 12m }
      - alertname: ModelNotLoaded
        eval_time: 18m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: A query replica does not serve the published model }

  - name: a caller's mistakes and failed probes are not failed requests
    interval: 1m
    input_series:
      - { series: 'wellworn_http_requests_total{service="query", route="/v1/places", status="422"}', values: 0+100x30 }
      - { series: 'wellworn_http_requests_total{service="query", route="/readyz", status="503"}', values: 0+6x30 }
      - { series: 'wellworn_http_requests_total{service="query", route="/v1/places", status="500"}', values: 0x15 5+5x14 }
    alert_rule_test:
      - { alertname: RequestsFailing, eval_time: 15m }
      - alertname: RequestsFailing
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: critical, service: query }
            exp_annotations: { summary: The query service fails over 2% of requests }

  - name: slow exports are not slow queries
    interval: 1m
    input_series:
      - { series: 'wellworn_http_request_seconds_bucket{route="/v1/me/export", le="0.1"}', values: 0x40 }
      - { series: 'wellworn_http_request_seconds_bucket{route="/v1/me/export", le="1"}', values: 0+10x40 }
      - { series: 'wellworn_http_request_seconds_bucket{route="/v1/me/export", le="+Inf"}', values: 0+10x40 }
      - { series: 'wellworn_http_request_seconds_bucket{route="/v1/next", le="0.1"}', values: 0+10x20 200x19 }
      - { series: 'wellworn_http_request_seconds_bucket{route="/v1/next", le="1"}', values: 0+10x40 }
      - { series: 'wellworn_http_request_seconds_bucket{route="/v1/next", le="+Inf"}', values: 0+10x40 }
    alert_rule_test:
      - { alertname: QueriesSlow, eval_time: 20m }
      - alertname: QueriesSlow
        eval_time: 40m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: One query in twenty takes more than 250 ms }
