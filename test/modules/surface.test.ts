import { test } from "vitest";
import { describeModules, homeManager, nix, repository, standIn } from "../support/nix.ts";
import { system } from "../support/nix-flake.ts";
import { nixPath } from "../support/nixos.ts";
import { expectNothingRemoved } from "../support/surface.ts";

describeModules("the flake", () => {
  test("keeps its outputs", async () => {
    const program = `let
      self = (import (${nixPath(repository)} + "/flake.nix")).outputs {
        inherit self;
        nixpkgs = builtins.getFlake "path:${standIn}";
        home-manager = ${homeManager};
      };
      names = prefix: set: map (name: "\${prefix}.\${name}") (builtins.attrNames set);
      below = output: set: names output set ++ names "\${output}.<system>" (set.${system} or { });
    in builtins.concatLists (builtins.attrValues (builtins.mapAttrs below self))`;
    const { stdout } = await nix(["eval", "--impure", "--json", "--expr", program]);
    expectNothingRemoved("flake-outputs", JSON.parse(stdout));
  });
});
