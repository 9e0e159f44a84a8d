#!/usr/bin/env bats

bats_require_minimum_version 1.5.0

parse() { "$BATS_TEST_DIRNAME/../../scripts/parse_verdict.py" "$@"; }

@test "each verdict has its exit status" {
  run -0 parse --text "AGREE: sound"
  [ "$output" = '{"verdict": "AGREE", "explanation": "sound"}' ]
  run -1 parse --text "REVISE: nearly"
  run -2 parse --text "- DISAGREE: no"
  run -3 parse --text "Who knows?"
}

@test "an empty reply is DISAGREE" {
  run -2 parse - </dev/null
  [[ $output == *empty* ]]
}

@test "reads a file with a byte-order mark, CRLF and a broken byte" {
  printf '\xef\xbb\xbfVerdict: AGREE\r\n\r\ncaf\xe9\r\n' >"$BATS_TEST_TMPDIR/reply"
  run -0 parse "$BATS_TEST_TMPDIR/reply"
}

@test "an ASCII locale changes no verdict" {
  LC_ALL=C PYTHONCOERCECLOCALE=0 PYTHONUTF8=0 run -0 parse - <<<"AGREE: naïve and right"
}

@test "bad usage is 64, never a verdict" {
  run -64 parse
  run -64 parse --text
  run -64 parse --nope
  run -64 parse one two
  run -64 --separate-stderr parse /no/such/file
  [ -z "$output" ]
}
