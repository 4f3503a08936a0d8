// Reads files of formulas and orders, and says where their faults are.
import { basename, resolve } from "node:path";
import { parseToml } from "../files/toml.ts";
import type { Definition, Fault, Layer } from "../formulas/types.ts";
import { type Finding, located, RosterError } from "../roster/finding.ts";
import { isCode } from "./discover.ts";
import { openFile } from "./locate.ts";
import { caught, type Reader } from "./reader.ts";

/** One layer's files, each with its value or the `RosterError` that says why it has none. */
export interface Shelf {
  layer: Layer;
  reader: Reader;
  values: ReadonlyMap<string, unknown>;
}

function definitionName(file: string): string {
  return basename(file).replace(/(\.(formula|order))?\.\w+$/, "");
}

/** In TypeScript an order is written without the table around it. */
function isBareOrder(file: string): boolean {
  return isCode(file) && file.startsWith("orders/");
}

/** Runs any code among the files, so the caller has decided trust. */
export async function readShelf(layer: Layer, reader: Reader, files: readonly string[]): Promise<Shelf> {
  const values = new Map<string, unknown>();
  const evaluate = async (file: string): Promise<unknown> => {
    const [{ bundleProject }, { evaluateFiles }] = await Promise.all([
      import("./bundle.ts"),
      import("./evaluate.ts"),
    ]);
    return (await evaluateFiles(await bundleProject(reader, [file]), [file])).get(file);
  };
  for (const file of files) {
    try {
      values.set(file, isCode(file) ? await evaluate(file) : parseToml(reader.read(file), file));
    } catch (thrown) {
      values.set(file, caught(thrown));
    }
  }
  return { layer, reader, values };
}

export function definitionsOn({ layer, values }: Shelf): Definition[] {
  return [...values].map(([file, written]) => {
    const value = isBareOrder(file) ? { order: written } : written;
    return {
      name: definitionName(file),
      layer,
      file,
      value: written instanceof RosterError ? undefined : value,
    };
  });
}

/** Why the shelf's files could not be read, and its share of the faults. The user's files have absolute paths. */
export async function findingsOn(
  { layer, reader, values }: Shelf,
  faults: readonly Fault[],
): Promise<Finding[]> {
  const failures = new Set([...values.values()].filter((value) => value instanceof RosterError));
  const findings = [...failures].flatMap((failed) => failed.findings);
  const opened = new Map<string, Awaited<ReturnType<typeof openFile>> | undefined>();
  for (const { rule, severity, message, file, path } of faults.filter((fault) => fault.layer === layer)) {
    if (!opened.has(file)) {
      const isReadable = !(values.get(file) instanceof RosterError);
      opened.set(file, isReadable ? await openFile(reader.read(file), file) : undefined);
    }
    const position = opened.get(file)?.(isBareOrder(file) ? path.slice(1) : path);
    findings.push(located({ rule, severity, agent: null, path, message }, { file, ...position }));
  }
  if (layer === "project") return findings;
  return findings.map((finding) => ({
    ...finding,
    file: finding.file && resolve(reader.root, finding.file),
  }));
}
