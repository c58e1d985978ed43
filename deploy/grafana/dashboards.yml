apiVersion: 1
providers:
  - name: wellworn
    type: file
    options:
      path: /etc/grafana/dashboards
