# The call comes as JSON on standard input. Exit code 2 blocks it, and standard error tells Claude why.
if grep -q 'rm -rf'; then
  echo 'rm -rf is not allowed here. Remove files by name.' >&2
  exit 2
fi
