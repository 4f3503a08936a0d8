#!/bin/sh
# Unpacks Debian 13's Nix into .tools/ for the tests. It installs nothing and needs no root.
# Usage: scripts/unpack-nix.sh [folder]
set -eu

fail() {
  echo "unpack-nix: $1" >&2
  exit 1
}

for program in apt-get dpkg-deb flock; do
  command -v "$program" >/dev/null || fail "$program is missing. Install Nix 2.18 or later yourself."
done

tools=${1:-$(dirname "$0")/../.tools}
mkdir -p "$tools"
tools=$(cd "$tools" && pwd -P)
tree=$tools/nix
work=$tools/apt

# Two test runs may start together. The second waits here, then finds the work done.
exec 9>"$tools/unpack-nix.lock"
flock 9
if "$tools/bin/nix" --version >/dev/null 2>&1; then exit 0; fi

keyring=/usr/share/keyrings/debian-archive-keyring.gpg
# shellcheck source=/dev/null
release=$(. /etc/os-release && [ "$ID" = debian ] && echo "${VERSION_CODENAME:-}") ||
  fail "this is not Debian. Install Nix 2.18 or later yourself."
# shellcheck disable=SC2016 # apt expands the format, not the shell
mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' "Release: $release" 'Component: main' | head -n 1)
[ -n "$mirror" ] || fail "apt has no source for Debian $release."

rm -rf "$tree" "$work"
trap 'rm -rf "$work"' EXIT
mkdir -p "$tree" "$tools/bin" "$work/lists/partial" "$work/cache/archives/partial" "$work/none"
echo "deb [signed-by=$keyring] $mirror trixie main" >"$work/sources.list"

# An empty status file makes apt download every dependency, down to the C library.
: >"$work/status"
cat >"$work/apt.conf" <<CONF
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
Dir::State "$work";
Dir::State::lists "$work/lists";
Dir::State::status "$work/status";
Dir::Cache "$work/cache";
Dir::Etc::sourcelist "$work/sources.list";
Dir::Etc::sourceparts "$work/none";
Dir::Etc::preferences "$work/none/preferences";
Dir::Etc::preferencesparts "$work/none";
APT::Default-Release "";
APT::Sandbox::User "$(id -un)";
Acquire::Languages "none";
Debug::NoLocking "true";
CONF
apt-get -qq -c "$work/apt.conf" update --error-on=any >&2 || fail "could not read Debian 13's package list."
apt-get -qq -c "$work/apt.conf" install --download-only --no-install-recommends nix-bin patchelf >&2 ||
  fail "could not download Nix."
for package in "$work"/cache/archives/*.deb; do dpkg-deb -x "$package" "$tree"; done

loader=$(find "$tree/usr/lib" -type f -name 'ld-linux*.so.*' | head -n 1)
libraries=$(dirname "$loader"):$tree/usr/lib

# Nix starts itself again during a build, so the binary must find its libraries with no wrapper.
# Unlike a RUNPATH, an RPATH also applies to the libraries' own dependencies.
"$loader" --library-path "$libraries" "$tree/usr/bin/patchelf" \
  --set-interpreter "$loader" --force-rpath --set-rpath "$libraries" "$tree/usr/bin/nix"

# `nix` comes last, as its presence marks a finished run.
for program in "$tree"/usr/bin/nix-* "$tree/usr/bin/nix"; do
  ln -sf ../nix/usr/bin/nix "$tools/bin/$(basename "$program")"
done
"$tools/bin/nix" --version >&2
