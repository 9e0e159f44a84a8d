- id: rebuttal
  name: rebuttal review
  description: Another model reviews the commits that you are about to push.
  entry: scripts/pre_push.sh
  language: script
  args: [--quick]
  stages: [pre-push]
  pass_filenames: false
  always_run: true
  verbose: true
  minimum_pre_commit_version: 3.2.0
