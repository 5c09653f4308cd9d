#!/usr/bin/env bash
# Does what a reader does around a page's commands: answers questions, and gives each server a terminal of its own.
set -Eeuo pipefail
shopt -s nullglob
trap 'echo "This failed: $BASH_COMMAND" >&2' ERR

akin() {
  if [[ $1 == ask ]]; then command akin "$@" <<<$'y\nn\ny'; else command akin "$@"; fi
}

# Ctrl-C in the terminal of the server or of the worker, which has to be running still.
declare -A running
stop() {
  [[ -v running[$1] ]] || return 0
  kill "${running[$1]}"
  wait "${running[$1]}" || [[ $1 == worker ]] # mpirun reports the signal.
  unset "running[$1]"
}

# Returns once it serves.
akin-server() {
  local word
  stop server
  rm -f /tmp/ready && mkfifo /tmp/ready
  "$(type -P akin-server)" "$@" --ready-fd 3 3>/tmp/ready 2>>~/server.log &
  running[server]=$!
  read -r word _ </tmp/ready || true
  [[ $word == ready ]] || { cat ~/server.log && false; }
}

start_worker() {
  stop worker
  "$(type -P "$1")" "${@:2}" &
  running[worker]=$!
}
akin-worker() { start_worker akin-worker "$@"; }
mpirun() { start_worker mpirun "$@"; }

# Runs the numbered steps in this one shell, each with its output in a file. A step's file appears as it starts.
for step in /steps/*.sh; do
  # shellcheck source=/dev/null
  source "$step" >"${step%.sh}.out" 2>&1
done
stop worker
stop server
