import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { describeModules, homeManager, nix, standIn } from "../support/nix.ts";

describeModules("the stand-in for nixpkgs", () => {
  test.each(["bash", "zsh", "fish"])("lets home-manager build a generation with %s", async (shell) => {
    const expression = `
      let pkgs = import ${standIn} { };
      in ((import ${homeManager}/lib { inherit (pkgs) lib; }).homeManagerConfiguration {
        inherit pkgs;
        modules = [ {
          home = { username = "someone"; homeDirectory = "/home/someone"; stateVersion = "26.05"; };
          home.file."notes/hello".text = "hello";
          home.file.tree = { source = ${standIn}/pkgs; recursive = true; };
          programs.${shell}.enable = true;
          programs.fish.generateCompletions = false;
          manual.manpages.enable = false;
        } ];
      }).activationPackage`;
    const { stdout } = await nix([
      "build",
      "--impure",
      "--no-link",
      "--print-out-paths",
      "--expr",
      expression,
    ]);

    expect(readFileSync(`${stdout}/home-files/notes/hello`, "utf8")).toBe("hello");
    expect(readFileSync(`${stdout}/home-files/tree/setup.sh`, "utf8")).toContain("substituteInPlace");
    expect(readFileSync(`${stdout}/activate`, "utf8")).toContain(`newGenPath="${stdout}"`);
  });
});
