# The functions that start.sh calls.
set +o history +H
unset HISTFILE
__ew_folder=/var/tmp/.envwright-hooks __ew_command= __ew_to=/dev/null __ew_status=0 __ew_began=

__ew_client() { "$BASH" -p "$__ew_folder/client.sh" "$@"; }
__ew_return() { return "$__ew_status"; }
__ew_busy() { : >|"$__ew_folder/busy" || :; }
__ew_idle() { command -p rm -f "$__ew_folder/busy"; }

# Whether bash would ask for another line.
__ew_is_open() {
  local said
  said=$(LC_ALL=C "$BASH" -p -O extglob -n 2>&1 <<<"$1") || :
  [[ $said == *@(unexpected end of file|unexpected EOF|delimited by end-of-file)* ]] ||
    [[ $1 =~ (^|[^\\])(\\\\)*\\$ ]]
}

# Reads one whole command into __ew_typed.
__ew_read() {
  local line prompt=${PS1@P}
  __ew_typed=
  while :; do
    __ew_idle
    if ! IFS= read -e -r -p "$prompt" line </dev/tty 2>/dev/tty; then
      # Ctrl-D ends an unfinished command, or else the shell.
      [ -n "$__ew_typed" ] || exit
      __ew_busy
      return 0
    fi
    __ew_busy
    __ew_typed+=$line
    __ew_is_open "$__ew_typed" || return 0
    __ew_typed+=$'\n'
    prompt=${PS2@P}
  done
}

# Reports the command that has ended with status $1, and finds the next that the hooks let run.
__ew_next() {
  __ew_command= __ew_to=/dev/null
  if [ -n "$__ew_began" ]; then
    __ew_began=
    __ew_busy
    __ew_client end "$1" </dev/null && __ew_status=$(<"$__ew_folder/status")
  fi
  while :; do
    __ew_read
    [[ $__ew_typed == *[![:space:]]* ]] || continue
    __ew_client begin terminal < <(printf %s "$__ew_typed") && break
    __ew_status=$(<"$__ew_folder/status") || __ew_status=1
  done
  __ew_command=$(<"$__ew_folder/turn/command") __ew_to=$__ew_folder/turn/to __ew_began=1
  __ew_idle
}

printf '\e[H\e[2J\e[3J'
: "${PS1@P}" && : >"$__ew_folder/ready"
