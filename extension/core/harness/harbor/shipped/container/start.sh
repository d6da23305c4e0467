# Replaces the terminal's shell with one that reads its lines from the loop below, and so asks the
# hooks before each command. It is still an interactive bash, with its jobs, variables and Ctrl-C.
exec bash --noediting -i 2>/dev/null < <(
  trap '' INT TSTP QUIT
  echo '. /var/tmp/.envwright-hooks/terminal.sh'
  # Ctrl-C drops the rest of a line, so a command's end is reported from the next one.
  while printf '%s\n' '__ew_next $?' \
    '__ew_return && :; \builtin eval "$__ew_command" </dev/tty >"$__ew_to" 2>&1'; do :; done
)
