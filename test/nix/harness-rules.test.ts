import { expect, test } from "vitest";
import { harnessMistakes } from "../support/harness-mistakes.ts";
import { describeNix, evalNix } from "../support/nix.ts";
import { rosterLib, viaJson } from "../support/nix-values.ts";
import { resolveConfig } from "../support/resolve.ts";

describeNix("the rules for harnesses", () => {
  test("say the same in Nix", async () => {
    const rosters = harnessMistakes.map(([roster]) => ({ mediator: "owner", ...roster }));
    const inNix = await evalNix(`map ${rosterLib}.check ${viaJson(rosters)}`);
    expect(inNix).toEqual(rosters.map((roster) => resolveConfig(roster).problems));
  });
});
