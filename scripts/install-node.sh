#!/bin/sh
# Installs npm's build of Node 24 for the tests into .tools/, and prints the folder that holds `node`.
set -eu
cd "$(dirname "$0")/.."

package=node-linux-$(node -p process.arch)
version=24.24.0

mkdir -p .tools
prefix=$(realpath .tools)/node-$version
exec 9>"$prefix.lock"
flock 9

if [ ! -e "$prefix/done" ]; then
  mkdir -p "$prefix"
  echo '{ "private": true }' >"$prefix/package.json"
  npm install --prefix "$prefix" --ignore-scripts --no-audit --no-fund --loglevel=error "$package@$version" >&2
  touch "$prefix/done"
fi

echo "$prefix/node_modules/$package/bin"
