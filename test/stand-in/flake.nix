{
  description = "A stand-in for nixpkgs: the real lib, over the machine's own programs";

  # The tests add lib/ and machine.json to a copy of this folder; see test/support/nix-sources.ts.
  outputs =
    { self }:
    let
      lib = import ./lib;
    in
    {
      lib = lib.extend (_final: _previous: { nixosSystem = import ./nixos-system.nix self; });
      legacyPackages = lib.genAttrs lib.systems.flakeExposed (system: import ./. { inherit system; });
    };
}
