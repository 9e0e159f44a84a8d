#!/usr/bin/env bash
# The steps of action.yml, which passes everything in variables.
# usage: action.sh install|review|post|conclude
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
tools=$RUNNER_TEMP/rebuttal-tools
export PATH=$PATH:$tools/node_modules/.bin

rebuttal() { python3 "$here/rebuttal" "$@"; }
output() { echo "$1=$2" >>"$GITHUB_OUTPUT"; }
has_commit() { git rev-parse --verify --quiet "$1^{commit}" >/dev/null; }

install() {
  local claude_key=${ANTHROPIC_API_KEY:-}${CLAUDE_CODE_OAUTH_TOKEN:-} packages=()
  if [[ $GITHUB_EVENT_NAME == pull_request_target && $HEAD_REPOSITORY != "$GITHUB_REPOSITORY" ]]; then
    skip "a fork's change must not be read in a job that has your secrets"
  elif [[ -z ${CODEX_API_KEY:-}$claude_key ]]; then
    skip "there is no CODEX_API_KEY, ANTHROPIC_API_KEY or CLAUDE_CODE_OAUTH_TOKEN. Forks and Dependabot get no secrets"
  fi
  # Codex also brings the sandbox in which reproductions run.
  if [[ -n ${CODEX_API_KEY:-} || $RUN == true ]]; then
    command -v codex >/dev/null || packages+=("$CODEX_PACKAGE")
    allow_user_namespaces
  fi
  [[ -z $claude_key ]] || command -v claude >/dev/null || packages+=("$CLAUDE_PACKAGE")
  if ((${#packages[@]})); then
    mkdir -p "$tools"
    cd "$tools" # away from any .npmrc in the change
    env -u CODEX_API_KEY -u ANTHROPIC_API_KEY -u CLAUDE_CODE_OAUTH_TOKEN \
      npm install --prefix "$tools" --no-audit --no-fund --loglevel error -- "${packages[@]}"
  fi
}

skip() {
  echo "::notice title=Rebuttal::No review was had: $1."
  echo "Rebuttal skipped this change: $1." >>"$GITHUB_STEP_SUMMARY"
  output readiness skipped
  exit 0
}

# Ubuntu forbids them, and Codex's sandbox needs them. Only a throwaway machine is changed.
allow_user_namespaces() {
  local setting=kernel/apparmor_restrict_unprivileged_userns
  if [[ ${RUNNER_ENVIRONMENT:-} == github-hosted && -e /proc/sys/$setting ]]; then
    sudo -n sysctl -w "$setting=0" || echo "::warning title=Rebuttal::Codex's sandbox may not start."
  fi
}

# A pull request or a branch against its base; on the base itself, what was pushed.
event_range() {
  local trunk=refs/remotes/origin/$BASE fetch=(git fetch --quiet --no-tags) start parent=""
  local branches=+refs/heads/$BASE:$trunk
  # A pull request names its base. A pushed branch may come from any other.
  [[ -n $PULL_REQUEST || $GITHUB_REF == "refs/heads/$BASE" ]] || branches="+refs/heads/*:refs/remotes/origin/*"
  [[ $(git rev-parse --is-shallow-repository) == false ]] || fetch+=(--unshallow)
  if [[ ${fetch[*]} == *--unshallow ]] || ! has_commit "$trunk" || ! has_commit "$HEAD"; then
    "${fetch[@]}" origin "$branches" "$HEAD" || {
      echo "::error title=Rebuttal::The history is missing. Check out with fetch-depth: 0." >&2
      return 1
    }
  fi
  if [[ $GITHUB_REF != "refs/heads/$BASE" || -n $PULL_REQUEST ]]; then
    start=$trunk
    [[ -n $PULL_REQUEST ]] || parent=$(rebuttal _parent "$HEAD" "$GITHUB_REF")
  elif [[ $BEFORE =~ ^0+$ ]] || has_commit "$BEFORE"; then
    start=$BEFORE
  else
    start=$HEAD~1
  fi
  "$here/commit_range.sh" "${HEAD:0:12}" "$start" "$parent"
}

review() {
  local folder flags id status=0 readiness
  trap 'test -s "$GITHUB_STEP_SUMMARY" || echo "Incomplete: the log says why." >"$GITHUB_STEP_SUMMARY"' EXIT
  folder=$(mktemp -d "$RUNNER_TEMP/rebuttal-XXXXXX")
  [[ -n $TARGET ]] || TARGET=$(event_range)
  read -r -d '' -a flags <<<"$ARGUMENTS" || true
  if [[ $RUN == true ]]; then flags+=(--run); else flags+=(--no-run); fi
  rebuttal review --json "${flags[@]}" -- "$TARGET" >"$folder/result.json" || status=$?
  # With -I, a json.py in the change is not imported.
  id=$(python3 -I -c 'import json, sys; print(json.loads(sys.stdin.read() or "{}").get("session_id", ""))' \
    <"$folder/result.json")
  case $status,$id in
    0,) readiness=empty ;;
    0,*) readiness=ready ;;
    1,?*) readiness=not_ready ;;
    *) readiness=incomplete ;;
  esac
  output readiness "$readiness"
  if [[ $readiness == empty ]]; then
    echo "Nothing to review: the change is empty." | tee -a "$GITHUB_STEP_SUMMARY"
  elif [[ -n $id ]]; then
    publish "$id" "$folder"
  fi
}

publish() { # ID FOLDER
  rebuttal show "$1" --format github
  rebuttal show "$1" --format sarif >"$2/review.sarif"
  rebuttal show "$1" --format md >"$2/review.md"
  # GitHub drops a summary of over 1 MiB. A cut within a line could leave a code span open.
  head -c 1000000 "$2/review.md" >"$2/summary.md"
  if (($(wc -c <"$2/review.md") > 1000000)); then
    sed '$d' "$2/summary.md" && printf '\nCut to fit.\n'
  else
    cat "$2/summary.md"
  fi >>"$GITHUB_STEP_SUMMARY"
  output session-id "$1"
  output sarif-file "$2/review.sarif"
}

post() { rebuttal post "$SESSION_ID" --pr "$PULL_REQUEST"; }

conclude() {
  [[ $ANSWER == ready || $ANSWER == empty ]] && return
  echo "::error title=Rebuttal::The review's answer is ${ANSWER:-incomplete}."
  return 1
}

case ${1:-} in
  install) install ;;
  review) review ;;
  post) post ;;
  conclude) conclude ;;
  *) echo "usage: action.sh install|review|post|conclude" >&2 && exit 2 ;;
esac
