#!/usr/bin/env bats
# Run by tests/cli/test_command_line.py, which provides the CLIs and the scripted replies.

bats_require_minimum_version 1.5.0

invoke() { "$BATS_TEST_DIRNAME/../../scripts/invoke_other.sh" "$@"; }

@test "prints only the path of the reply" {
  run -0 --separate-stderr invoke --opponent codex "Is this right?"
  [ "${#lines[@]}" -eq 1 ]
  [ "$(tail -n 1 "$output")" = "VERDICT: AGREE" ]
}

@test "takes a long prompt on stdin, with a model and an effort" {
  head -c 200000 /dev/zero | tr '\0' x >"$BATS_TEST_TMPDIR/prompt"
  run -0 --separate-stderr invoke --opponent codex --model gpt-5 --reasoning high - <"$BATS_TEST_TMPDIR/prompt"
  [ -s "$output" ]
}

@test "its reply feeds the verdict parser" {
  run -0 --separate-stderr invoke --opponent claude "Is this right?"
  run -1 "$BATS_TEST_DIRNAME/../../scripts/parse_verdict.py" "$output"
}

@test "a failed turn prints no path" {
  run -3 --separate-stderr invoke --opponent codex FAIL
  [ -z "$output" ]
}

@test "bad usage prints no path" {
  for opponent in "" gemini; do
    run -2 --separate-stderr invoke --opponent "$opponent" "Is this right?"
    [ -z "$output" ]
  done
  run -2 --separate-stderr invoke --opponent codex " "
  [ -z "$output" ]
}
