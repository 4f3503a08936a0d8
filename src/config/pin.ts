// What `roster trust --pin` binds to. Nothing runs to work it out.
import * as z from "zod";
import { hashOf } from "../files/manifest.ts";
import { RosterError } from "../roster/finding.ts";
import { compareBytes } from "../roster/text.ts";
import type { Compiled } from "./compile.ts";

export const pinSchema = z.object({
  /** The config, each agent's file and all that they import, with the hash of its text. */
  files: z.record(z.string(), z.string()),
  /** A hash of where each import leads, which a tsconfig.json or package.json can change without being imported. */
  imports: z.string(),
});

export type Pin = z.infer<typeof pinSchema>;

export function pinOf({ texts, bundle }: Compiled): Pin {
  const files = [...texts]
    .sort(([left], [right]) => compareBytes(left, right))
    .map(([file, text]) => [file, text instanceof RosterError ? "unreadable" : hashOf(text)]);
  const imports = bundle === undefined || bundle instanceof RosterError ? [] : bundle.imports;
  return { files: Object.fromEntries(files), imports: hashOf(JSON.stringify(imports)) };
}

export interface Drift {
  file: string | null;
  text: string;
}

/** How the files differ from the pinned ones. Empty when the pin holds. */
export function driftFrom(pinned: Pin, now: Pin): Drift[] {
  const [before, after] = [new Map(Object.entries(pinned.files)), new Map(Object.entries(now.files))];
  const drift = [
    ...[...after]
      .filter(([file, hash]) => before.get(file) !== hash)
      .map(([file]) => ({ file, text: `${file} ${before.has(file) ? "changed" : "is new"}` })),
    ...[...before.keys()]
      .filter((file) => !after.has(file))
      .map((file) => ({ file, text: `${file} is no longer loaded` })),
  ];
  if (drift.length > 0 || pinned.imports === now.imports) return drift;
  return [{ file: null, text: "an import leads elsewhere (see tsconfig.json and package.json)" }];
}
