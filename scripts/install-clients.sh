#!/usr/bin/env bash
# Installs the real harness clients for the client tier into .tools/clients, once per set of versions.
# Their commands end up in .tools/clients/bin.
set -euo pipefail
cd "$(dirname "$0")/.."

arch=$(node -p process.arch)
packages=(
  @anthropic-ai/claude-code@2.1.358
  @openai/codex@0.177.3
  opencode-ai@1.19.5
  @earendil-works/pi-coding-agent@1.10.0
  # Pi needs a newer Node than this project does.
  "node-linux-$arch@22.22.0"
)

mkdir -p .tools
clients=$(realpath .tools)/clients
exec 9>.tools/clients.lock
flock 9
[ "$(cat "$clients/versions" 2>/dev/null)" != "${packages[*]}" ] || exit 0

mkdir -p "$clients/bin"
echo '{ "private": true }' >"$clients/package.json"
npm install --prefix "$clients" --ignore-scripts --no-audit --no-fund --loglevel=error "${packages[@]}" >&2

# No install script has run, so the commands are linked here. Pi alone gets the newer Node.
modules=$clients/node_modules
ln -sf "$modules/@anthropic-ai/claude-code-linux-$arch/claude" "$modules/.bin/codex" \
  "$modules/opencode-linux-$arch/bin/opencode" "$clients/bin/"
printf '#!/bin/sh\nexec "%s" "%s" "$@"\n' "$modules/.bin/node" "$modules/.bin/pi" >"$clients/bin/pi"
chmod +x "$clients/bin/pi"
echo "${packages[*]}" >"$clients/versions"
