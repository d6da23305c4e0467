#!/bin/bash
# The container's end of the relay to the hooks. A request and its reply are files in this folder.
# The agent's shell calls ask, begin and end. Harbor's side calls the rest.
PATH=/usr/local/bin:/usr/bin:/bin:$PATH
here=/var/tmp/.envwright-hooks
# As much of a command's output as Envwright's own shell keeps.
half=16384
trap '' INT TSTP
umask 0
cd "$here" || exit 2

# Sends standard input under the heading $1, and prints the reply.
ask() {
  local name=$$-$RANDOM
  { echo "$1"; cat; } >"$name.new" && mv "$name.new" "$name.ask" || exit 2
  until [ -e "$name.reply" ]; do
    [ -e "$here/client.sh" ] || exit 2
    sleep 0.02
  done
  cat "$name.reply"
  rm -f "$name.reply"
}

# Prints what the hooks show, and leaves the status that goes with it.
show() {
  echo "$1" >status
  cat >shown
  cat shown
  [ -z "$(tail -c 1 shown)" ] || echo
}

output() {
  local size
  size=$(wc -c <turn/output)
  if ((size <= 2 * half)); then
    cat turn/output
  else
    head -c $half turn/output
    printf '\n[… %d bytes dropped …]\n' $((size - 2 * half))
    tail -c $half turn/output
  fi
}

# Takes a command. Succeeds if turn/command is to be run, with its output sent to turn/to.
begin() {
  local verdict status turn=$here/turn.$$-$RANDOM
  rm -rf turn turn.*
  mkdir "$turn" && ln -s "$turn" turn && : >turn/output || exit 2
  ask command >turn/reply
  read -r verdict status <turn/reply
  if [ "$verdict" = terminal ] && [ "$1" = terminal ]; then
    # A screen of its own, so that what the hooks have not passed does not stay on the first.
    printf '\e[?1049h\e[H'
    ln -s /dev/tty turn/to
  elif [ "$verdict" = terminal ] || [ "$verdict" = run ]; then
    mkfifo turn/to
    { cat "$turn/to" >"$turn/output"; : >"$turn/ended"; } </dev/null >/dev/null 2>&1 &
  else
    tail -n +2 turn/reply | show "$status"
    return 1
  fi
  tail -n +2 turn/reply >turn/command
}

# Takes the status with which that command ended.
end() {
  local tries status
  if [ -L turn/to ]; then
    [ "$(tmux display -p '#{alternate_on}')" = 1 ] &&
      printf '%s\n' "$(tmux capture-pane -p -J)" >turn/output
    printf '\e[?1049l'
  else
    # A job in the background may keep the pipe open.
    for ((tries = 0; tries < 25; tries++)); do
      [ -e turn/ended ] && break
      sleep 0.02
    done
  fi
  output | ask "ran $1" >turn/reply
  read -r _ status <turn/reply
  tail -n +2 turn/reply | show "$status"
}

# Adds to the reply to request $1.
part() {
  printf %s "$2" | base64 -d >>"$1.part"
}

# Finishes that reply, if there is one, and prints the next request that comes in ten seconds.
relay() {
  local file
  if [ $# -gt 0 ]; then
    part "$@" && rm -f "$1.ask" && mv "$1.part" "$1.reply" || exit 2
  fi
  while ((SECONDS < 10)) && [ -e "$here/client.sh" ]; do
    for file in *.ask; do
      [ -e "$file" ] || continue
      printf 'request:%s ' "${file%.ask}"
      base64 <"$file"
      return
    done
    sleep 0.02
  done
}

# Waits for $1 milliseconds in which the terminal's shell does not wait for the hooks.
settle() {
  local waited=0 quiet=0
  while ((waited < $1 || quiet < 200)) && ((SECONDS < $1 / 1000 + 120)); do
    sleep 0.1
    if [ -e busy ]; then quiet=0; else ((waited += 100, quiet += 100)); fi
  done
  return 0
}

ready() {
  until [ -e ready ]; do
    ((SECONDS < 60)) || { echo "The shell did not start. It needs bash 4.4 or later." >&2; exit 2; }
    sleep 0.05
  done
  settle 0
}

so-far() {
  output 2>/dev/null | base64
}

"$@"
