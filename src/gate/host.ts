// The gate of a whole host. Its hooks run for everyone there, so it judges only the accounts of agents.
import type { Output } from "../files/plan.ts";
import { shellWord } from "../files/shell.ts";
import type { Roster } from "../roster/types.ts";
import { gateScript, hostGateSchema } from "./files.ts";
import { claudeGateHook, type GateHook, type InstalledGate, ungatedTools } from "./hooks.ts";

/** Absolute paths, but for `accounts`, which maps each Unix account to its agent. */
export interface GateHost {
  folder: string;
  bash: string;
  jq: string;
  accounts: Readonly<Record<string, string>>;
}

function onlyForAgents(accounts: readonly string[], script: string): string {
  return `# A prompt's \\u is the user's name from the system, which no variable can change.
account='\\u'
for agent in ${accounts.map(shellWord).join(" ")}; do
  if [[ \${account@P} == "$agent" ]]; then source ${shellWord(script)} "$@"; exit; fi
done
# A harness takes a hook that leaves its input unread for one that failed.
while read -r -N 65536 _; do :; done
`;
}

/** The gate's files, relative to the host's `folder`, and how a hook calls it once they are there. */
export function hostGate(
  roster: Roster,
  { folder, bash, jq, accounts }: GateHost,
): { files: Output[]; gate: InstalledGate } {
  const [entry, script, schema] = ["for-agents.sh", "check-agent-spawn.sh", "agent-spawn-requirements.json"];
  return {
    files: [
      { path: entry, content: onlyForAgents(Object.keys(accounts), `${folder}/${script}`) },
      { path: script, content: gateScript() },
      { path: schema, content: hostGateSchema(roster, accounts) },
    ],
    gate: { script: `${folder}/${entry}`, schema: `${folder}/${schema}`, bash, jq },
  };
}

/** A deny rule would bind people too. So the tools that go round the gate are sent to it, and it denies them. */
export function claudeHostSettings(gate: InstalledGate): { hooks: { PreToolUse: GateHook[] } } {
  const hook = claudeGateHook(gate);
  return { hooks: { PreToolUse: [{ ...hook, matcher: [hook.matcher, ...ungatedTools].join("|") }] } };
}
