import { expect, test } from "vitest";
import builtIn from "../../modules/lib/rules/built-in-agents.json" with { type: "json" };
import { harnessIds } from "../../src/roster/harness-ids.ts";
import { harnessMistakes } from "../support/harness-mistakes.ts";
import { resolveConfig } from "../support/resolve.ts";

test.each(harnessMistakes.map(([roster, said]) => [said ?? "no finding", roster, said]))(
  "%s",
  (_, roster, said) => {
    const { problems } = resolveConfig({ mediator: "owner", ...roster });
    const starts = problems.map(({ severity, message }) => `${severity}: ${message}`.slice(0, said?.length));
    expect(starts).toEqual(said === undefined ? [] : [said]);
  },
);

test("the table of built-in agents has every harness, in Nix's order", () => {
  expect(Object.keys(builtIn)).toEqual(harnessIds.toSorted());
});
