import { expect, test } from "vitest";
import { describeModules } from "../support/nix.ts";
import { buildInSandbox, canSandbox } from "../support/nix-flake.ts";

describeModules("the sandbox that the flake is checked in", () => {
  test.for([
    ["/usr/bin/env", "test -e /usr/bin/env"],
    ["/bin/bash", "test -e /bin/bash"],
    ["home folder", 'test -w "$HOME"'],
    ["git identity", "git config user.email"],
    ["network", "grep -v lo: /proc/net/dev | grep -E '(eth|en|wl)[a-z0-9]*:'"],
  ])("has no %s", async ([, command], { skip }) => {
    skip(!(await canSandbox()), "Nix cannot sandbox builds here, so the flake is checked without that");
    const result = await buildInSandbox(`if ${command}; then exit 1; fi`);
    expect(result.exitCode, result.stderr).toBe(0);
  });
});
