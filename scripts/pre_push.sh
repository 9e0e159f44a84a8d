#!/bin/sh
# The pre-commit hook: reviews the commits that a push would send. Arguments go to `rebuttal review`.
set -eu
here=$(dirname "$0")
# A push that includes the root commit sets no FROM and TO. A run by hand sets nothing at all.
tip=${PRE_COMMIT_LOCAL_BRANCH:-${PRE_COMMIT_TO_REF:-}}
if [ -n "$tip" ]; then
  # What a rebase brought in from the trunk or the branch's parent is other people's work.
  remote=refs/remotes/${PRE_COMMIT_REMOTE_NAME:-origin}
  trunk=$(git for-each-ref --count=1 --format='%(refname)' "$remote/HEAD" "$remote/main" "$remote/master")
  parent=$(python3 "$here/rebuttal" _parent "$tip" "$(git rev-parse --symbolic-full-name "$tip")")
  from=${PRE_COMMIT_FROM_REF:-}
  range=$("$here/commit_range.sh" "$tip" "$from" "${from:+$trunk}" "${from:+$parent}")
  set -- "$range" "$@"
fi
exec python3 "$here/rebuttal" review "$@"
