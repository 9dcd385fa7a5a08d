# It never runs. actionlint reads action.yml through it, and checks these inputs and outputs against that.
on: pull_request

permissions:
  contents: read
  pull-requests: write

jobs:
  manifests:
    runs-on: ubuntu-24.04
    steps:
    - uses: actions/checkout@v5
      with:
        fetch-depth: 0
        persist-credentials: false
    - uses: ./
      id: manifests
      with:
        arguments: --cluster production
        check-arguments: --strict
        diff-arguments: --unfold
        name: production
        release-url: https://files.example/apptemplate
    - if: steps.manifests.outputs.changed == 'true'
      run: cat "$REPORT"
      env:
        REPORT: ${{ steps.manifests.outputs.report }}
