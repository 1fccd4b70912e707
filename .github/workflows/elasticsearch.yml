name: Elasticsearch

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  engine-tests:
    name: Elasticsearch ${{ matrix.major }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        major: [8, 9]
    env:
      COMPOSE_FILE: docker/elasticsearch-${{ matrix.major }}.yml
      RANKTUNE_TEST_ENGINES: http://127.0.0.1:9200
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install
        run: python -m pip install --constraint constraints.txt --editable ".[dev]"
      - name: Start Elasticsearch
        run: docker compose up --wait
      - name: Test against it, and start the same image through ranktune
        run: |
          RANKTUNE_TEST_IMAGE=$(docker compose config --images)
          export RANKTUNE_TEST_IMAGE
          python -m pytest -m "(engine or container) and not browser"
      - name: Show the engine's log
        if: failure()
        run: docker compose logs --tail 200
