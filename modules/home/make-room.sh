# shellcheck shell=bash
# Sourced by home-manager's activation script, which runs as the agent and defines run, warnEcho and newGenPath.

# Renames a path. Earlier copies get numbers, so nothing is overwritten.
setAside() {
  warnEcho "Moving '$1' to '$1.replaced'"
  run mv --no-target-directory --backup=numbered -- "$1" "$1.replaced"
}

# Clears the way for home-manager's link at a path relative to the home.
makeRoomFor() {
  local path=$HOME rest=$1

  while [[ $rest == */* ]]; do
    path=$path/${rest%%/*}
    rest=${rest#*/}
    if [[ -d $path ]]; then
      if [[ -O $path && ! (-w $path && -x $path) ]]; then run chmod u+wx -- "$path"; fi
    elif [[ -e $path || -L $path ]]; then
      setAside "$path"
    fi
  done

  path=$path/$rest
  if [[ -L $path ]]; then
    [[ $(readlink -- "$path") == /*-home-manager-files/* ]] || setAside "$path"
  elif [[ -f $path ]] && cmp --silent -- "$path" "${newGenPath:?}/home-files/$1"; then
    # home-manager would leave an exact copy unlinked.
    run rm --force -- "$path"
  elif [[ -e $path ]]; then
    setAside "$path"
  fi
}
