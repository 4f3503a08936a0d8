{
  biome,
  git,
  lib,
  mkShellNoCC,
  nixfmt,
  nodejs_24,
  shellcheck,
  statix,
}:
mkShellNoCC {
  packages = [
    git
    nixfmt
    nodejs_24
    shellcheck
    statix
  ];

  # The Biome from npm is linked against a loader that NixOS does not have.
  env.BIOME_BINARY = lib.getExe biome;
}
