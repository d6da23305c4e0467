# Sourced by an agent that starts a shell for each command. Takes __ew_command through the hooks.
__ew_folder=/var/tmp/.envwright-hooks

# Commands that are started together take turns. The lock of one that was killed is taken over.
until ln -s $$ "$__ew_folder/lock" 2>/dev/null; do
  [ -d "$__ew_folder" ] || exit 1
  kill -0 "$(readlink "$__ew_folder/lock")" 2>/dev/null || rm -f "$__ew_folder/lock"
  sleep 0.05
done

if printf %s "$__ew_command" | bash -p "$__ew_folder/client.sh" begin piped; then
  # In a subshell, since it may exit. Its folder is all that such an agent keeps.
  (
    trap 'pwd >|"$__ew_folder/turn/folder"' EXIT
    eval "$(<"$__ew_folder/turn/command")"
  ) >"$__ew_folder/turn/to" 2>&1
  bash -p "$__ew_folder/client.sh" end $?
  [ -s "$__ew_folder/turn/folder" ] && cd "$(<"$__ew_folder/turn/folder")"
fi
__ew_status=$(<"$__ew_folder/status")
rm -f "$__ew_folder/lock"
return "${__ew_status:-1}"
