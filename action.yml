name: kubectl-apptemplate
description: Checks what a pull request would deploy, annotates the lines to mend, and keeps its diff in one comment.

inputs:
  arguments:
    description: Further flags for both `check` and `diff`. They are split at white space.
    default: ""
  check-arguments:
    description: Further flags for `check`.
    default: ""
  diff-arguments:
    description: Further flags for `diff`.
    default: ""
  name:
    description: Tells the comments apart if a pull request runs the Action more than once.
    default: diff
  token:
    description: Writes the comment. If it is empty, the diff is only in the job's summary.
    default: ${{ github.token }}
  release-url:
    description: The folder that holds the release's files. By default it is the release of this Action's own version.
    default: ""
  sha256:
    description: The checksum that the archive must have. By default it is the one in the release's krew manifest.
    default: ""

outputs:
  changed:
    description: "`true` or `false`. It is empty if the diff is incomplete."
    value: ${{ steps.report.outputs.changed }}
  report:
    description: The path of the diff, in markdown.
    value: ${{ steps.report.outputs.report }}

runs:
  using: composite
  steps:
  - name: Install kubectl-apptemplate
    shell: bash
    run: '"$GITHUB_ACTION_PATH/action/install"'
    env:
      ACTION_REPOSITORY: ${{ github.action_repository }}
      RELEASE_URL: ${{ inputs.release-url }}
      SHA256: ${{ inputs.sha256 }}
  - name: Check and compare
    id: report
    shell: bash
    run: '"$GITHUB_ACTION_PATH/action/report"'
    env:
      ARGUMENTS: ${{ inputs.arguments }}
      CHECK_ARGUMENTS: ${{ inputs.check-arguments }}
      DIFF_ARGUMENTS: ${{ inputs.diff-arguments }}
  - name: Comment
    if: ${{ !cancelled() && steps.report.outputs.report && github.event.pull_request.number && inputs.token != '' }}
    shell: bash
    run: '"$GITHUB_ACTION_PATH/action/comment"'
    env:
      NAME: ${{ inputs.name }}
      PULL_REQUEST: ${{ github.event.pull_request.number }}
      REPORT: ${{ steps.report.outputs.report }}
      TOKEN: ${{ inputs.token }}
