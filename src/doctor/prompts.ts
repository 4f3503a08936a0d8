import { hash } from "node:crypto";
import { shellWord } from "../files/shell.ts";
import { warning } from "../roster/finding.ts";
import { renderPrompt } from "../roster/prompt.ts";
import { accountName } from "../roster/team.ts";
import { quote, sortedEntries } from "../roster/text.ts";
import { type Diagnosis, diagnosis, type Situation } from "./check.ts";
import { faulty, probe, readOrdinaryFile } from "./probe.ts";

function sha256(content: string | Buffer): string {
  return hash("sha256", content);
}

/** Each PROMPT.md against what the host deployed. */
export function prompts({ host }: Situation): Diagnosis[] {
  return sortedEntries(host?.agents ?? {}).flatMap(([agent, { account, promptFile: file, promptSha256 }]) => {
    // As systemd spells a name inside a unit's.
    const unit = `home-manager-${account.replaceAll("-", "\\x2d")}.service`;
    const fix = `run ${quote(`systemctl restart ${shellWord(unit)}`)}`;
    const subject = { rule: "prompt", agent, what: `the prompt of ${quote(agent)}`, file, fix };
    return probe(subject, () => {
      const content = readOrdinaryFile(file);
      const isIntact = content !== undefined && sha256(content) === promptSha256;
      return isIntact ? [] : [faulty(subject, "differs from the one that was deployed")];
    });
  });
}

/** What the host deployed against the roster. Only warnings, as a host may override the roster in Nix. */
export function deployment({ host, project }: Situation): Diagnosis[] {
  if (host === undefined || project === undefined) return [];
  const fix = "run `roster gen` and `nixos-rebuild switch`, unless the host's Nix overrides this on purpose";
  const drift = (agent: string, message: string): Diagnosis =>
    diagnosis(warning("deployment", agent, [], message), fix);
  const wanted = new Map(
    sortedEntries(project.roster.agents).filter(
      ([name, agent]) => accountName(name, agent) !== null && (agent.host ?? host.host) === host.host,
    ),
  );
  return [
    ...[...wanted].flatMap(([name, agent]) => {
      if (!Object.hasOwn(host.agents, name))
        return [drift(name, `${quote(name)} is in the roster, but not on this host`)];
      if (host.agents[name]?.promptSha256 === sha256(renderPrompt(agent))) return [];
      return [drift(name, `the deployed prompt of ${quote(name)} differs from the roster`)];
    }),
    ...Object.keys(host.agents)
      .filter((name) => !wanted.has(name))
      .map((name) => drift(name, `${quote(name)} is on this host, but the roster does not put it here`)),
  ];
}
