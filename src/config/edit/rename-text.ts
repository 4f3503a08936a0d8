// Rewrites the places in a file that name an agent. Pure.
import { dirname, extname, join } from "node:path";
import { renderKey } from "../agent-source.ts";
import { importCandidates } from "../discover.ts";
import { mentionReplacer } from "./references.ts";
import type { Token } from "./syntax.ts";

export interface Renaming {
  from: string;
  to: string;
  /** The agent's own file, if it has one. */
  file: string | undefined;
}

export interface Scanned {
  file: string;
  text: string;
  tokens: Token[];
}

/** Whether the token is the bare name, which may be a reference or any other word. */
export function isBareName({ text }: Scanned, { kind, start, end }: Token, name: string): boolean {
  return kind !== "text" && kind !== "import" && text.slice(start, end) === name;
}

/** Whether its place alone shows that a bare name is a reference. */
export function isPlainReference({ kind, owners: [owner, above] }: Token): boolean {
  if (kind === "value") return (owner === "mediator" && above === undefined) || above === "delegation";
  return (owner === "agents" && above === undefined) || (owner === "types" && above === "spawnGate");
}

function spell({ kind, quoted }: Token, name: string, old: string): string {
  if (quoted) return name;
  return kind === "shorthand" ? `${renderKey(name)}: ${old}` : renderKey(name);
}

function movedImport(specifier: string, importer: string, { from, to, file }: Renaming): string {
  const leadsToIt =
    specifier.startsWith(".") && importCandidates(join(dirname(importer), specifier)).includes(file ?? "");
  if (!leadsToIt) return specifier;
  const extension = specifier.endsWith(`/${from}`) ? "" : extname(specifier);
  return specifier.slice(0, -(from + extension).length) + to + extension;
}

/** The text with mentions and imports following the rename, and with the name that `chosen` gives each bare one. */
export function rewrite(scanned: Scanned, renaming: Renaming, chosen: ReadonlyMap<Token, string>): string {
  const { file, text, tokens } = scanned;
  const mentions = mentionReplacer(renaming.from, renaming.to);
  let [result, done] = ["", 0];
  for (const token of tokens) {
    const [old, name] = [text.slice(token.start, token.end), chosen.get(token)];
    const followed = token.kind === "import" ? movedImport(old, file, renaming) : mentions(old);
    result += text.slice(done, token.start) + (name === undefined ? followed : spell(token, name, old));
    done = token.end;
  }
  return result + text.slice(done);
}
