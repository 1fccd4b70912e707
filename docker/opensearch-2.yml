# OpenSearch 2 on http://127.0.0.1:9200, with no security and no lasting data.
name: ranktune-opensearch-2
services:
  engine:
    image: ${RANKTUNE_IMAGE:-opensearchproject/opensearch:2.19.1}
    environment:
      discovery.type: single-node
      cluster.routing.allocation.disk.threshold_enabled: "false"
      DISABLE_SECURITY_PLUGIN: "true"
      DISABLE_INSTALL_DEMO_CONFIG: "true"
      OPENSEARCH_JAVA_OPTS: -Xms1g -Xmx1g
    ports:
      - "127.0.0.1:${RANKTUNE_PORT:-9200}:9200"
    healthcheck:
      test: [CMD, curl, -sf, "http://localhost:9200/_cluster/health?wait_for_status=yellow"]
      interval: 2s
      retries: 90
