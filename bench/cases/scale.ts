// Time must grow linearly, even for one escalation chain through every agent.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { compare, type Figure, repository, type Subject } from "../measure.ts";
import { genFromNothing } from "../team.ts";

function nixRules({ cwd }: Subject): Subject {
  const unpacked = join(repository, ".tools/bin/nix-instantiate");
  const expression = `let team = import ./modules/generated/roster.nix { lib.mkDefault = value: value; };
    in (import ./modules/lib).check (team.agentRoster // { inherit (team) agents; })`;
  const args = ["--store", "dummy://", "--eval", "--strict", "--expr", expression];
  return { command: existsSync(unpacked) ? unpacked : "nix-instantiate", args, cwd };
}

export default function scale(scratch: string): Figure[] {
  const [many, most] = [genFromNothing(scratch, 1000), genFromNothing(scratch, 10_000)];
  const linear = { baseline: "1,000 agents", target: 12 };
  return [
    { what: "`gen`, 10,000 agents", ...linear, ...compare(most, many, 3) },
    { what: "The rules in Nix, 10,000 agents", ...linear, ...compare(nixRules(most), nixRules(many), 3) },
  ];
}
