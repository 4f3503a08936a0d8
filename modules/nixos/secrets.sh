# shellcheck shell=bash
# Copies that this run has made or renewed.
declare -A current

# Usage: handOver <account> <source> <copy>
# Only a file of root's is copied, and only if no one else has a say in where its path leads.
# Any other file is for the account to read by itself, or not at all.
handOver() {
  local account=$1 copy=$3 source
  source=$(resolveAsRoot "$2") && [[ -f $source && $(stat --format %u -- "$source") == 0 ]] || return 0

  install --directory --mode 755 -- "${copy%/*}" &&
    install --mode 400 --owner "$account" --no-target-directory -- "$source" "$copy.new" &&
    mv --force --no-target-directory -- "$copy.new" "$copy" &&
    current[$copy]=1
}

# Usage: removeOtherCopies <the folder of all accounts' copies>
removeOtherCopies() {
  local copy
  for copy in "$1"/*/*; do
    [[ -n ${current[$copy]-} ]] || rm --force -- "$copy"
  done
}
