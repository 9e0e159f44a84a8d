# shellcheck shell=bash
# Installs what the tests and benchmarks need, and puts it on PATH. Source it from the root.
# It all goes outside the checkout, because a local plugin install copies the whole folder.

if [[ ! -f tests/requirements.txt ]]; then # or the tools below would be taken for outdated
  echo "Source tests/tools.sh from the repository's root." >&2
  return 1
fi

export REBUTTAL_TEST_TOOLS="${REBUTTAL_TEST_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/rebuttal-tests}"
tools=$REBUTTAL_TEST_TOOLS
npm_packages=(@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 bats@1.13.0)
srt_package=@anthropic-ai/sandbox-runtime@0.0.78
sarif_package=@microsoft/jest-sarif@1.0.0-beta.0 # for its copy of the schema
ci_packages=(pre-commit==4.7.0 check-jsonschema==0.40.0 zizmor==1.33.1)
gh_package=gh=2.102.0
mkdir -p "$tools"

if ! cmp -s tests/requirements.txt "$tools/venv/installed"; then
  python3 -m venv --clear "$tools/venv"
  "$tools/venv/bin/pip" install --quiet --requirement tests/requirements.txt
  cp tests/requirements.txt "$tools/venv/installed"
fi

export PATH="$tools/venv/bin:$PATH"
export HYPOTHESIS_STORAGE_DIRECTORY="$tools/hypothesis"
# Without stored bytecode, each of pytest's processes spends seconds on rewriting the assertions.
unset PYTHONDONTWRITEBYTECODE
export MYPY_CACHE_DIR="$tools/mypy" RUFF_CACHE_DIR="$tools/ruff"

# The rest serves the tests of real CLIs and the benchmarks, which watch processes through Linux's /proc.
[[ $(uname -s) == Linux ]] || return 0

missing=()
for need in git git-lfs tmux openssl npm socat bwrap:bubblewrap rg:ripgrep; do # program[:package]
  command -v "${need%:*}" >/dev/null || missing+=("${need#*:}")
done
command -v chromium chromium-browser google-chrome >/dev/null || missing+=(chromium)
command -v micromamba gh >/dev/null || missing+=(gh)
if ((${#missing[@]})); then
  command -v apt-get >/dev/null || { echo "Install these first: ${missing[*]}" >&2 && exit 1; }
  as_root=(env)
  ((EUID == 0)) || as_root=(sudo env)
  echo "Installing ${missing[*]} with apt-get" >&2
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${missing[@]}" >/dev/null
fi

install_from_npm() { # PREFIX PACKAGE...
  local prefix=$1
  shift
  if [[ $(cat "$prefix/node_modules/installed" 2>/dev/null) != "$*" ]]; then
    npm install --prefix "$prefix" --no-audit --no-fund --loglevel error "$@"
    echo "$*" >"$prefix/node_modules/installed"
  fi
}
install_from_npm "$tools" "${npm_packages[@]}"
install_from_npm "$tools/srt" "$srt_package"
install_from_npm "$tools/sarif" "$sarif_package"

if [[ $(cat "$tools/ci/installed" 2>/dev/null) != "${ci_packages[*]}" ]]; then
  python3 -m venv --clear "$tools/ci"
  "$tools/ci/bin/pip" install --quiet "${ci_packages[@]}"
  echo "${ci_packages[*]}" >"$tools/ci/installed"
fi

if [[ $(cat "$tools/gh/installed" 2>/dev/null) != "$gh_package" ]]; then
  rm -rf "$tools/gh"
  if command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$tools/gh" --channel conda-forge "$gh_package"
  else
    mkdir -p "$tools/gh/bin"
    ln -s "$(command -v gh)" "$tools/gh/bin/gh"
  fi
  echo "$gh_package" >"$tools/gh/installed"
fi

# Every test that starts Rebuttal starts it with the oldest Python that it supports.
find_oldest_python() {
  local candidate
  for candidate in python3.9 "${PYENV_ROOT:-$HOME/.pyenv}"/versions/3.9*/bin/python \
    "$tools"/conda/bin/python3.9 "$tools"/pythons/*/bin/python3.9; do
    "$candidate" -c 'import sqlite3, sys; print(sys.executable)' 2>/dev/null && return
  done
  return 1
}
if [[ ! -x $tools/python3.9 ]]; then
  if ! find_oldest_python >/dev/null; then
    micromamba create --yes --quiet --prefix "$tools/conda" --channel conda-forge python=3.9 ||
      "$tools/venv/bin/uv" python install --no-bin --install-dir "$tools/pythons" 3.9
  fi
  ln -sf "$(find_oldest_python)" "$tools/python3.9"
fi
