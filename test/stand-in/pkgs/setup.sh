# shellcheck shell=bash
# The part of nixpkgs' build environment that home-manager and this project use.
set -e -o pipefail
shopt -s inherit_errexit nullglob

substituteInPlace() {
  local file=$1 content
  shift
  content=$(cat "$file" && echo .)
  while (($#)); do
    case $1 in
      --subst-var-by) content=${content//"@$2@"/"$3"} ;;
      --replace-fail)
        [[ $content == *"$2"* ]] || { echo "$file does not contain $2" >&2 && return 1; }
        content=${content//"$2"/"$3"}
        ;;
      *) echo "the stand-in's substituteInPlace has no $1" >&2 && return 1 ;;
    esac
    shift 3
  done
  chmod u+w "$file"
  printf %s "${content%.}" >"$file"
}

# As in nixpkgs, only executable files are patched, and only with an interpreter that is on PATH.
patchShebangs() {
  local file line interpreter
  if [[ $1 == --build ]]; then shift; fi
  while IFS= read -r -d '' file; do
    IFS= read -r -n 200 line <"$file" || true
    [[ $line =~ ^#!\ *(/usr/bin/env\ +|/usr/bin/|/bin/)([^ ]+)(.*) ]] || continue
    interpreter=$(type -P "${BASH_REMATCH[2]}") || continue
    sed -i "1c#!$interpreter${BASH_REMATCH[3]}" "$file"
  done < <(find "$@" -type f -perm -0100 -print0)
}

# shellcheck source=/dev/null disable=SC2154 # Nix sets buildCommandPath
source "$buildCommandPath"
