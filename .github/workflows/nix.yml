name: Nix

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  flake-check:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: cachix/install-nix-action@v31
      - run: nix flake check --print-build-logs --no-update-lock-file

  vm:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: cachix/install-nix-action@v31
        with:
          enable_kvm: true
      - name: Boot NixOS and test the accounts
        run: nix build --print-build-logs .#vm-test
      - name: Build what `nixos-rebuild build-vm` builds
        run: nix build .#nixosConfigurations.example.config.system.build.vm
