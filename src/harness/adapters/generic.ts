// Any other harness: `AGENTS.md`, and the role as a file.
import { agentNamed } from "../../roster/lookup.ts";
import type { Adapter } from "../adapter.ts";
import { atWork, block, instructionsWithLimits, limitKeys, roleFiles, unexpressed } from "../parts/prose.ts";
import { combine, everyone } from "../parts/wiring.ts";

const settings = ["model", "effort", "mcp"] as const;

export const adapter: Adapter = {
  id: "generic",
  title: "Generic",
  command: null,
  support: {
    role: "prose",
    agents: "prose",
    mcp: "unsupported",
    secrets: "unsupported",
    model: "unsupported",
    effort: "unsupported",
    tools: "prose",
    readOnly: "prose",
    delegation: "prose",
    resume: "unsupported",
  },

  project: (roster) =>
    combine([roleFiles(roster), { losses: everyone(roster).flatMap((it) => unexpressed(it, settings)) }]),

  account(roster, name, place) {
    const agent = agentNamed(roster, name);
    return {
      wanted: [block(atWork(place, "AGENTS.md"), instructionsWithLimits(agent))],
      losses: unexpressed([name, agent], [...limitKeys, ...settings]),
    };
  },

  launch(roster, name, { runFolder, args }) {
    const agent = agentNamed(roster, name);
    return {
      args: [...args],
      env: { ROSTER_PROMPT_FILE: `${runFolder}/PROMPT.md` },
      files: [{ path: "PROMPT.md", content: instructionsWithLimits(agent) }],
      losses: unexpressed([name, agent], [...limitKeys, ...settings]),
    };
  },
};
