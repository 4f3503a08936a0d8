#!/usr/bin/env bash
# The first process of a sandbox. Everything in the sandbox ends when its standard input closes.
# Usage: unshare --net --mount --pid --fork hold.sh <node> <mock's socket> <port> [<files for /etc>]
set -eu
ip link set lo up
# Read-only, and seen in this mount namespace alone.
[ $# -lt 4 ] || mount -t overlay overlay -o "lowerdir=$4:/etc" /etc
# Not exec: as process 1, the shell reaps orphans.
"$1" "$(dirname "$0")/relay.mjs" "$2" "$3"
exit
