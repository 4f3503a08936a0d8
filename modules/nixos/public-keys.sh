# shellcheck shell=bash
# Usage: publish <account> <private key> <published file>
# The key lies where its agent could put a link or a pipe, so it is read with the agent's own rights and a deadline,
# and nothing but a well-formed public key is passed on.
publish() {
  local account=$1 published=$3 found
  found=$(
    timeout --signal KILL 20 setpriv --reuid "$account" --regid "$(id -g -- "$account")" --clear-groups -- \
      ssh-keygen -y -P '' -f "$2" </dev/null 2>/dev/null | timeout 25 head --bytes 4096
  ) || true

  if [[ $found =~ ^([a-z0-9@.-]+\ [A-Za-z0-9+/]+=*)( |$) ]]; then
    printf '%s %s\n' "${BASH_REMATCH[1]}" "$account" >"$published"
  else
    say "$2 is not a key without a passphrase, so $account has no public key. Remove it, then run:" \
      "systemctl restart \"home-manager-\$(systemd-escape $account)\" agent-roster-keys"
  fi
}
