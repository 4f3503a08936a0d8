// Time must grow linearly, even for one escalation chain through every agent.
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { compare, emptyNode, type Figure, folderWith, repository, roster, type Subject } from "../measure.ts";

function chain(scratch: string, count: number): string {
  const agents = Array.from({ length: count }, (_, at) => {
    const agent = {
      role: "Builds things. ".repeat(40),
      principles: ["Be exact. ".repeat(15)],
      delegation: { escalation: at === 0 ? "owner" : `a${at - 1}` },
      context: { workingDirectory: "~/Claude" },
      constraints: ["Stay in scope. ".repeat(10)],
    };
    const source = `import { defineAgent } from "agent-roster";\nexport default defineAgent(${JSON.stringify(agent)});\n`;
    return [`agents/a${at}.ts`, source];
  });
  return folderWith(scratch, {
    "roster.config.json": '{ "mediator": "owner" }',
    ...Object.fromEntries(agents),
  });
}

function gen(cwd: string): Subject {
  const reset = (): void => {
    for (const output of ["modules", ".roster", "agents/_names.d.ts"]) {
      rmSync(join(cwd, output), { recursive: true, force: true });
    }
  };
  return roster(["gen", "--trust"], { cwd, reset });
}

function nixRules(cwd: string): Subject {
  const unpacked = join(repository, ".tools/bin/nix-instantiate");
  const expression = `let team = import ./modules/generated/roster.nix { lib.mkDefault = value: value; };
    in (import ./modules/lib).check (team.agentRoster // { inherit (team) agents; })`;
  const args = ["--store", "dummy://", "--eval", "--strict", "--expr", expression];
  return { command: existsSync(unpacked) ? unpacked : "nix-instantiate", args, cwd };
}

export default function scale(scratch: string): Figure[] {
  const [few, many, most] = [chain(scratch, 10), chain(scratch, 1000), chain(scratch, 10_000)];
  const linear = { baseline: "1,000 agents", target: 12 };
  return [
    { what: "`gen`, 10 agents", baseline: "an empty Node start", ...compare(gen(few), emptyNode, 15) },
    { what: "`gen`, 1,000 agents", baseline: "an empty Node start", ...compare(gen(many), emptyNode, 7) },
    { what: "`gen`, 10,000 agents", ...linear, ...compare(gen(most), gen(many), 3) },
    { what: "The rules in Nix, 10,000 agents", ...linear, ...compare(nixRules(most), nixRules(many), 3) },
  ];
}
