scrape_configs:
  - job_name: variate
    scrape_interval: 5s
    static_configs:
      - targets: [variate:9464]
