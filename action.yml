name: Rebuttal
description: >-
  A model reviews the change, and the step fails unless it is ready.
  Set CODEX_API_KEY, ANTHROPIC_API_KEY or CLAUDE_CODE_OAUTH_TOKEN in the step's env.

inputs:
  target:
    description: What to review. By default the pull request, the branch, or what was pushed to the default branch.
    default: ""
  arguments:
    description: Flags for `rebuttal review`, split at white space.
    default: --quick
  run:
    description: If true, findings' scripts run the change's code, in a sandbox.
    default: "false"
  post:
    description: "If true, the review is posted on the pull request. Needs `pull-requests: write`."
    default: "false"
  github-token:
    description: The token to post with. Only the posting step is given it.
    default: ${{ github.token }}
  codex-package:
    description: What npm installs if `codex` is needed and not on PATH.
    default: "@openai/codex@0.177.3"
  claude-package:
    description: What npm installs if `claude` is needed and not on PATH.
    default: "@anthropic-ai/claude-code@2.1.358"

outputs:
  readiness:
    description: ready, not_ready, incomplete, empty (nothing to review) or skipped (no review was tried).
    value: ${{ steps.review.outputs.readiness || steps.install.outputs.readiness || 'incomplete' }}
  session-id:
    description: The review's id, if there is a review.
    value: ${{ steps.review.outputs.session-id }}
  sarif-file:
    description: The path of the review as SARIF, if there is a review.
    value: ${{ steps.review.outputs.sarif-file }}

runs:
  using: composite
  steps:
    - id: install
      name: Install a CLI
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh" install
      env:
        HEAD_REPOSITORY: ${{ github.event.pull_request.head.repo.full_name }}
        RUN: ${{ inputs.run }}
        CODEX_PACKAGE: ${{ inputs.codex-package }}
        CLAUDE_PACKAGE: ${{ inputs.claude-package }}

    - id: review
      name: Review
      if: steps.install.outputs.readiness != 'skipped'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh" review
      env:
        TARGET: ${{ inputs.target }}
        ARGUMENTS: ${{ inputs.arguments }}
        RUN: ${{ inputs.run }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        BASE: ${{ github.event.pull_request.base.ref || github.event.repository.default_branch || github.ref_name }}
        HEAD: ${{ github.event.pull_request.head.sha || github.sha }}
        BEFORE: ${{ github.event.before }}

    - name: Post
      if: inputs.post == 'true' && steps.review.outputs.session-id && github.event.pull_request.number
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh" post
      env:
        GH_TOKEN: ${{ inputs.github-token }}
        SESSION_ID: ${{ steps.review.outputs.session-id }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}

    - name: Fail unless it is ready
      if: steps.install.outputs.readiness != 'skipped'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh" conclude
      env:
        ANSWER: ${{ steps.review.outputs.readiness }}
