#!/bin/sh
# Prints the range of what TIP adds to the STARTs that exist. If none does, that is everything.
# usage: commit_range.sh TIP [START…]
set -eu
tip=$1
shift
for start; do
  shift
  if known=$(git rev-parse --verify --quiet "$start^{commit}"); then set -- "$@" "$known"; fi
done

if [ $# = 0 ] || ! base=$(git merge-base "$tip" "$@"); then
  # A root commit has no parent to compare with, so an empty commit that no ref names stands in.
  nobody='Rebuttal <> 0 +0000'
  base=$(printf 'tree %s\nauthor %s\ncommitter %s\n\nNothing\n' \
    "$(git mktree </dev/null)" "$nobody" "$nobody" | git hash-object -t commit -w --stdin)
fi
echo "$(git rev-parse --short=12 "$base")..$tip"
