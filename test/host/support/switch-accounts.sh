# shellcheck shell=bash disable=SC2154 # switch.sh sets manifest and state
# Users and groups, as NixOS's update-users-groups.pl treats them:
# - an existing account keeps its id, even when another is declared;
# - an account that returns gets its old id, and an id that was ever used is not picked for another;
# - a removed account loses its lines in /etc, and keeps its home and its processes.
# With mutableUsers off, NixOS also removes accounts that it never declared. Here that spares Debian's own.

# Prints a field of the line for a name, in a file of colon-separated fields.
field() {
  awk -F: -v name="$2" -v field="$3" '$1 == name { print $field }' "$1"
}

# Replaces the line for a name. Without a new line, it deletes it.
setLine() {
  local others
  others=$(awk -F: -v name="$2" '$1 != name' "$1")
  printf '%s\n' ${others:+"$others"} "${@:3}" >"$1"
}

# Usage: chooseId passwd|group <name> <declared id, or null> <the ids to pick from, as arguments for seq...>
chooseId() {
  local database=/etc/$1 history=$state/$1-ids name=$2 declared=$3 id taken
  touch "$history"
  id=$(field "$database" "$name" 3)
  [[ -n $id || $declared == null ]] || id=$declared
  if [[ -z $id ]]; then
    taken=$(cut -d: -f3 "$database" && jq --arg of "$1" 'if $of == "group" then .groups[].gid else .users[].uid end' "$manifest")
    id=$(field "$history" "$name" 2 | grep -vxF "$taken") ||
      id=$(grep -m 1 -vxF -e "$taken" -f <(cut -d: -f2 "$history") <(seq "${@:4}"))
  fi
  setLine "$history" "$name" "$name:$id"
  echo "$id"
}

undeclared() {
  jq -e .mutableUsers "$manifest" >/dev/null ||
    awk -F: '$3 >= 1000 && $3 < 30000 { print $1 }' /etc/passwd | grep -vxFf <(jq -r '.users[].name' "$manifest") || true
}

applyAccounts() {
  local name gid members uid isSystemUser group description home homeMode createHome shell range

  while IFS=: read -r name gid members; do
    gid=$(chooseId group "$name" "$gid" 999 -1 400)
    setLine /etc/group "$name" "$name:x:$gid:$members"
  done < <(jq -r '.groups[] | "\(.name):\(.gid):\(.members | join(","))"' "$manifest")

  while IFS=: read -r name uid isSystemUser group description home homeMode createHome shell; do
    if [[ $isSystemUser == true ]]; then range=(999 -1 400); else range=(1000 29999); fi
    uid=$(chooseId passwd "$name" "$uid" "${range[@]}")
    gid=$(field /etc/group "$group" 3)
    setLine /etc/passwd "$name" "$name:x:$uid:$gid:$description:$home:$shell"
    [[ -n $(field /etc/shadow "$name" 1) ]] || setLine /etc/shadow "$name" "$name:!:1::::::"
    if [[ $createHome == true ]]; then
      mkdir -p "$home"
      chown "$uid:$gid" "$home"
      chmod "$homeMode" "$home"
    fi
  done < <(jq -r '.users[] | [.name, .uid, .isSystemUser, .group, .description, .home, .homeMode, .createHome, .shell]
    | map(tostring) | join(":")' "$manifest")

  for name in $(removed '.groups[].name'); do setLine /etc/group "$name"; done
  for name in $(removed '.users[].name') $(undeclared); do
    setLine /etc/passwd "$name"
    setLine /etc/shadow "$name"
  done
}
