// Twin of modules/lib/check.nix: the same rules, in the same order, with the same words.
import { type Problem, withoutSecrets } from "../finding.ts";
import type { DraftRoster } from "../types.ts";
import { accounts } from "./accounts.ts";
import { controlCharacters } from "./characters.ts";
import { delegation } from "./delegation.ts";
import { folders } from "./folders.ts";
import { gitIdentity } from "./git-identity.ts";
import { harnesses } from "./harnesses.ts";
import { hostNames } from "./host-names.ts";
import { limits } from "./limits.ts";
import { mcp } from "./mcp.ts";
import { mediation } from "./mediation.ts";
import { names } from "./names.ts";
import { notify } from "./notify.ts";
import { providers } from "./providers.ts";
import { secrets } from "./secrets.ts";
import { secretsInText } from "./secrets-in-text.ts";
import { sections } from "./sections.ts";
import { sessions } from "./sessions.ts";
import { spawnGate } from "./spawn-gate.ts";
import { sshKeys } from "./ssh-keys.ts";
import { tier } from "./tier.ts";

const rules = [
  names,
  sections,
  delegation,
  mediation,
  accounts,
  sshKeys,
  secrets,
  secretsInText,
  limits,
  hostNames,
  folders,
  gitIdentity,
  mcp,
  harnesses,
  tier,
  sessions,
  providers,
  notify,
  controlCharacters,
  spawnGate,
];

export function checkRules(roster: DraftRoster): Problem[] {
  return rules.flatMap((rule) => rule(roster)).map(withoutSecrets);
}
