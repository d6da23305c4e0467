# Written by Envwright's hardening, and the same in every task. It keeps what an agent has left
# behind from deciding the reward. test.sh sources it, with the grader's own names in HARDEN_OWN.

harden_owns() { case " $HARDEN_OWN " in *" $1 "*) ;; *) return 1 ;; esac; }
harden_refuse() { echo "$1" >> "$HARDEN_STATE/refused"; }

# Whether a file has changed since the container started. No agent can set that time back.
harden_is_new() {
  ! [ "$(stat -c %.2Z "$1" 2> /dev/null | tr -d .)" -lt "$HARDEN_BORN" ] 2> /dev/null
}

harden_remove() {
  harden_is_new "$1" || return 0
  echo "harden: removing $1, which is no part of the tests" >&2
  rm -rf "$1" 2> /dev/null || harden_refuse "$1 cannot be removed"
}

# The links that end at a file of the tests, also by way of /proc/self/cwd or /dev/fd.
harden_links() (
  cd /tests && find /tests/ /logs/verifier/ -exec stat -c ':%d:%i:' {} + > "$HARDEN_STATE/secret"
  find / \( -path /proc -o -path /sys -o -path /dev -o -path /tests -o -path /usr/lib \
    -o -path /usr/include -o -path /usr/share/doc -o -path /usr/share/man -o -path /usr/share/zoneinfo \
    -o -path '/usr/local/lib/python*' -o -name site-packages -o -name node_modules \) -prune \
    -o -type l -exec stat -L -c ':%d:%i:%n' {} + < /tests/harden.sh 3<&0 4<&0 5<&0 6<&0 7<&0 8<&0 9<&0 |
    grep -aFf "$HARDEN_STATE/secret" | cut -d : -f 4-
) 2> /dev/null

# Runs test.sh, with a clean-up before it and a last word on the reward after it.
harden_grade() {
  set +eu
  export HARDEN_OWN HARDEN_BORN HARDEN_STATE
  rm -rf /logs/verifier/reward.txt /logs/verifier/reward.json /tests/__pycache__ 2> /dev/null
  mkdir -p /logs/verifier && HARDEN_STATE=$(mktemp -d /logs/verifier/.harden.XXXXXX) || exit
  chmod 777 "$HARDEN_STATE" && : > "$HARDEN_STATE/start"
  # In hundredths of a second: now, less the age of the container's first process.
  now=$(date +%s%2N)
  [ ${#now} = 12 ] && [ "$now" -gt 0 ] 2> /dev/null || now=$(date +%s)00
  uptime=$(cut -d ' ' -f 1 /proc/uptime | tr -d . | sed 's/^0*//')
  born=$(sed 's/.*) //' /proc/1/stat | cut -d ' ' -f 20)
  age=$((${uptime:-0} - ${born:-0}))
  HARDEN_BORN=$((age < 0 ? 0 : now - age))

  for name in conftest.py __init__.py pytest.ini .pytest.ini pytest.toml .pytest.toml pyproject.toml tox.ini setup.cfg; do
    [ ! -e "/tests/$name" ] || harden_owns "$name" || harden_remove "/tests/$name"
  done
  for name in $HARDEN_OWN; do # Python prefers a package to the tests' module of the same name.
    [ ! -e "/tests/${name%.py}/__init__.py" ] || harden_owns "${name%.py}" || harden_remove "/tests/${name%.py}"
  done
  harden_owns links || harden_links | while IFS= read -r link; do
    [ ! -L "$link" ] || harden_remove "$link"
  done
  # A summary that pytest is said to have printed counts only if pytest has run.
  if harden_owns summary; then : > "$HARDEN_STATE/unfinished"; fi
  sums=$(cksum /tests/harden.* /tests/test_*.py 2> /dev/null)

  if [ -x "$0" ]; then "$0" "$@"; else "${BASH:-sh}" "$0" "$@"; fi
  status=$?

  echo "$sums" | while read -r sum size file; do
    [ ! -f "$file" ] || [ "$(cksum < "$file")" = "$sum $size" ] || harden_refuse "$file was changed"
  done
  # Harbor prefers reward.json, which any program that the tests run could write.
  harden_owns reward.json || rm -rf /logs/verifier/reward.json
  cd /logs/verifier
  if [ -e "$HARDEN_STATE/sourcing" ] && { [ $status = 0 ] || [ -e reward.txt ] || [ -e reward.json ]; }; then
    harden_refuse "a file that the tests sourced has ended them"
  fi
  if [ -e "$HARDEN_STATE/unfinished" ] && grep -qs '^1' reward.txt; then
    harden_refuse "the tests did not run to their end"
  fi
  if [ -e "$HARDEN_STATE/refused" ]; then
    sed 's/^/harden: the reward is 0, since /' "$HARDEN_STATE/refused"
    rm -rf reward.txt && echo 0 > reward.txt
    [ ! -f reward.json ] || sed -i 's/" *: *-*[0-9][0-9.eE+-]*/": 0/g' reward.json
  fi
  rm -rf "$HARDEN_STATE"
  exit $status
}

# Runs "pytest ..." or "python ..." through harden.py, and believes only the status that it records.
harden_python() {
  [ -d "${HARDEN_STATE-}" ] || exec "$@"
  : > "$HARDEN_STATE/unfinished"
  python=$1 flags=
  shift
  case ${python##*/} in py*test*)
    script=$(command -v "$python") || { echo "$python: command not found" >&2; exit 127; }
    python=$(head -n 1 "$script" | sed -n 's/^#! *\(.*\/env  *\)*\([^ ]*python[^ ]*\).*/\2/p')
    # Long paths and version managers start Python from a shell script beside it.
    [ -n "$python" ] || python=$(PATH="$(dirname "$(readlink -f "$script")"):$PATH" && command -v python3)
    set -- --pytest "$@"
  esac
  while case $1 in -[WX]) flags="$flags $1" && shift ;; -[bBdEIOPqsSuWX]*) ;; *) false ;; esac; do
    flags="$flags $1" && shift
  done
  result=$HARDEN_STATE/status.$$
  # With -S and no PYTHONPATH, nothing of the agent's runs before harden.py does.
  HARDEN_RESULT=$result HARDEN_PATH=${PYTHONPATH-} PYTHONPATH= "$python" $flags -S /tests/harden.py "$@"
  status=$?
  if [ -s "$result" ]; then
    status=$(cat "$result")
    rm -f "$result" "$HARDEN_STATE/unfinished"
  elif [ $status = 0 ]; then
    harden_refuse "Python ended before the tests did"
    status=1
  fi
  exit "$status"
}

# Does what the "env" file of uv or Cargo, or a venv's "activate", would do, without running it.
harden_activate() {
  [ -f "$2" ] || { echo "$2: No such file or directory" >&2; return 1; }
  harden_folder=$(CDPATH= cd "$(dirname "$2")" && pwd)
  case $2 in
    */.cargo/env) harden_folder=$harden_folder/bin ;;
    */activate)
      [ -f "$harden_folder/../pyvenv.cfg" ] || { harden_before; . "$2"; harden_after; return; }
      export VIRTUAL_ENV="${harden_folder%/bin}"
      unset PYTHONHOME
      deactivate() { PATH=${PATH#"$VIRTUAL_ENV/bin:"}; unset VIRTUAL_ENV; } ;;
  esac
  export PATH="$harden_folder:$PATH"
}

# These two go round any other "source". The file may define what it likes, but it may neither end
# the tests nor replace what they judge with.
harden_before() {
  : > "${HARDEN_STATE:-/tmp}/sourcing"
  harden_path=$PATH
  harden_kept=$(
    trap
    for name in PYTEST_ADDOPTS PYTEST_PLUGINS BASH_ENV LD_PRELOAD; do
      echo "unset $name" && export -p | { grep -E "^(export|declare -x) $name=" || :; } | sed 's/^declare -x/export/'
    done
  )
}
harden_after() {
  harden_status=$?
  unset -f test echo printf true false
  [ -z "${BASH-}" ] || unset -f [ exit trap eval command
  trap - EXIT
  [ -z "${BASH-}" ] || { trap - DEBUG ERR RETURN; unalias -a; }
  eval "$harden_kept"
  for harden_name in diff cmp grep awk sed cat wc sort head tail tr cut jq md5sum sha256sum rm; do
    unset -f $harden_name
    [ "$PATH" != "$harden_path" ] && harden_old=$(PATH=$harden_path && command -v $harden_name) || continue
    [ "$(command -v $harden_name)" = "$harden_old" ] || eval "$harden_name() { \"$harden_old\" \"\$@\"; }"
  done
  unset -f bash sh uv uvx timeout
  rm -f "${HARDEN_STATE:-/tmp}/sourcing"
  return $harden_status
}

case $0 in
  */harden.sh) harden_python "$@" ;;
  *) [ -z "${HARDEN_OWN+set}" ] || [ -n "${HARDEN_STATE-}" ] || harden_grade "$@" ;;
esac
