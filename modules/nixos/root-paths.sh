# shellcheck shell=bash
# Root acts on a path only if nobody else can change where it leads.

# Whether root alone can add or rename entries in a directory. An ACL's grants show in the group's bits.
onlyRootWrites() {
  local owner mode
  [[ -d $1 ]] && read -r owner mode < <(stat --format '%u %a' -- "$1") && ((owner == 0 && (8#$mode & 8#022) == 0))
}

# Prints an absolute path without its links. Fails if anyone but root can write to a directory on the way.
resolveAsRoot() {
  local rest=$1 reached='' name target links=0
  while [[ -n $rest ]]; do
    name=${rest%%/*}
    rest=${rest#"$name"}
    rest=${rest#/}
    [[ -n $name && $name != . ]] || continue
    onlyRootWrites "$reached/" || return 1
    if [[ $name == .. ]]; then
      reached=${reached%/*}
    elif [[ -L $reached/$name ]]; then
      ((++links <= 40)) && target=$(readlink -- "$reached/$name") || return 1
      if [[ $target == /* ]]; then reached=''; fi
      rest=$target/$rest
    else
      reached=$reached/$name
    fi
  done
  printf '%s\n' "${reached:-/}"
}

say() {
  printf 'agent-roster: %s\n' "$*" >&2
}
