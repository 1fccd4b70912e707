# Copy to .github/workflows/. It expects ranktune in requirements.txt, the options in
# ranktune.toml, and a baseline from: ranktune gate --baseline relevance.json --update
name: Relevance

on: pull_request

permissions:
  contents: read
  pull-requests: write

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
          cache: pip
      - run: pip install -r requirements.txt

      - name: Hold search to the baseline
        run: >-
          ranktune gate --baseline relevance.json --engine docker
          --out gate --junit gate/junit.xml --markdown gate/comment.md

      - name: Show the result on the run's page
        if: ${{ !cancelled() && hashFiles('gate/comment.md') != '' }}
        run: cat gate/comment.md >> "$GITHUB_STEP_SUMMARY"

      # A pull request from a fork has no token that may comment.
      - name: Comment on the pull request
        if: >-
          !cancelled() && hashFiles('gate/comment.md') != '' &&
          github.event.pull_request.head.repo.full_name == github.repository
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: gh pr comment "$NUMBER" --body-file gate/comment.md --edit-last --create-if-none

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: relevance
          path: gate/
