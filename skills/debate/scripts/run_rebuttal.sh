#!/bin/sh
# Finds Rebuttal, and runs it with these arguments. This skill may have been copied away from it.

root=$(CDPATH='' cd -P "$(dirname "$0")/../../.." && pwd)

# A clone or a plugin has the package beside the skills. A wheel has the skills inside it.
if [ -f "$root/scripts/rebuttal/__main__.py" ]; then
  exec python3 "$root/scripts/rebuttal" "$@"
elif [ -f "$root/__main__.py" ] && [ -f "$root/defaults.json" ]; then
  exec python3 "$root" "$@"
fi

# Prints the command of Codex's server without its last word, `serve`, quoted for the shell.
# Codex is asked from /, so that no project's configuration can name the command.
registered_command() {
  (cd / && codex mcp get devils-advocate --json </dev/null) | python3 -I -c '
import json, os, shlex, sys

printed = sys.stdin.read()
server = json.loads(printed[printed.index("{\n"):])["transport"]
*words, last = [server["command"], *server["args"]]
# A plugin gives a path from its own folder.
words = [os.path.join(server["cwd"] or "", w) if w.startswith("./") else w for w in words]
is_ours = last == "serve" and any(os.path.basename(w) == "rebuttal" for w in words)
is_there = all(os.path.exists(w) for w in words if os.path.isabs(w))
if not (is_ours and is_there):
    sys.exit(1)
print(shlex.join(words))
'
}

if registered=$(registered_command 2>/dev/null); then
  eval "exec $registered \"\$@\""
elif command -v rebuttal >/dev/null; then
  exec rebuttal "$@"
fi

echo "This copy of the skill cannot find Rebuttal. In your clone of Rebuttal, run" >&2
echo "  python3 scripts/rebuttal install codex" >&2
echo "or, without Codex, put the rebuttal command on PATH with: uv tool install ." >&2
exit 127
