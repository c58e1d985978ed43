global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  # Compose answers a service's name with the address of each of its replicas.
  - job_name: wellworn
    dns_sd_configs:
      - names: [ingest, trips, model, query]
        type: A
        port: 8000
        refresh_interval: 15s
    relabel_configs:
      - source_labels: [__meta_dns_name]
        target_label: service
