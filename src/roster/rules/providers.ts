// Twin of modules/lib/rules/providers.nix.
import builtIn from "../../../modules/lib/rules/built-in-providers.json" with { type: "json" };
import { fieldError, type Path, type Problem } from "../finding.ts";
import type { Provider } from "../schema/session.ts";
import { suggester } from "../suggest.ts";
import { compareBytes, quote, sortedEntries } from "../text.ts";
import type { DraftRoster } from "../types.ts";
import { wordFault } from "./harnesses.ts";
import { secretReference } from "./secret-reference.ts";

export const builtInProviders: Readonly<Record<string, Provider>> = builtIn;

/** Stands for whatever the harness uses by itself. */
export const nativeProvider = "native";

function fault(path: Path, text: string | undefined): Problem[] {
  return fieldError("provider", null, path, text);
}

function nameFault(name: string): string | undefined {
  if (name === nativeProvider) return "stands for the harness's own provider; choose another name";
  if (/^[a-z][a-z0-9-]{0,31}$/.test(name)) return undefined;
  return 'is not a provider\'s name; use at most 32 of a-z, 0-9 and "-", starting with a letter';
}

/** An address is written into files and arguments, so it has no room for a password or a query. */
function addressFault(address: string): string | undefined {
  if (address.length <= 500 && /^https?:\/\/[\][A-Za-z0-9._~:%-][\][A-Za-z0-9._~:/%-]*$/.test(address))
    return undefined;
  return "must be an address that starts with http:// or https://, with no user, query or fragment";
}

function definition(name: string, { endpoints, key, model }: Provider): Problem[] {
  const path = ["providers", name];
  const addresses = sortedEntries(endpoints ?? builtInProviders[name]?.endpoints ?? {});
  const none = "needs `endpoints`, with one of `chat`, `responses` and `messages`";
  return [
    ...fault(path, nameFault(name)),
    ...fault(path, addresses.length === 0 ? none : undefined),
    ...addresses.flatMap(([api, address]) => fault([...path, "endpoints", api], addressFault(address ?? ""))),
    ...(key === undefined ? [] : secretReference(null, [...path, "key"], key)),
    ...fault([...path, "model"], wordFault(model)),
  ];
}

export function providers({
  providers: defined = {},
  provider,
  agents,
}: Pick<DraftRoster, "providers" | "provider" | "agents">): Problem[] {
  const known = Object.keys({ ...builtInProviders, ...defined, [nativeProvider]: {} }).sort(compareBytes);
  const suggest = suggester(known);
  const use = (agent: string | null, name: string | undefined): Problem[] => {
    if (name === undefined || known.includes(name)) return [];
    const text = `is ${quote(name)}, which is not in \`providers\`; ${suggest(name)}`;
    return fieldError("provider", agent, ["provider"], text);
  };
  return [
    ...sortedEntries(defined).flatMap(([name, it]) => definition(name, it)),
    ...use(null, provider),
    ...sortedEntries(agents).flatMap(([name, agent]) => use(name, agent.provider)),
  ];
}
