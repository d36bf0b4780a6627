# A job for the scrape_configs of a Prometheus that runs in the cluster.
scrape_configs:
  - job_name: ptap
    # The labels namespace, pod and container are those of the traced container, and not ptap's own.
    honor_labels: true
    kubernetes_sd_configs:
      - role: pod
        namespaces:
          names: [ptap]
    relabel_configs:
      - source_labels: [__meta_kubernetes_pod_container_port_name]
        regex: metrics
        action: keep
      - source_labels: [__meta_kubernetes_pod_node_name]
        target_label: node
