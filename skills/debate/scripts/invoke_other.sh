#!/bin/sh
# One read-only turn. Prints the path of a file that holds the reply.
# usage: invoke_other.sh --opponent claude|codex [--model M] [--reasoning LEVEL] PROMPT|-
exec sh "$(dirname "$0")/run_rebuttal.sh" ask "$@"
