// What a project's extensions add to `roster gen`.
import { posix } from "node:path";
import { handlersFile, runsOnHost } from "../config/deployed.ts";
import type { Loaded } from "../config/load.ts";
import { handlerFailure } from "../extensions/registry.ts";
import type { Output } from "../files/plan.ts";
import { RosterError } from "../roster/finding.ts";

function isOutput(item: unknown): item is Output {
  const { path, content } = Object(item);
  if (typeof path !== "string" || typeof content !== "string") return false;
  return (
    posix.normalize(path) === path && !/^(\/|\.\.?(\/|$)|\.roster\/)|(^|\/)\.git(\/|$)|\/$|\0/i.test(path)
  );
}

export async function customOutputs({ roster, registry }: Loaded): Promise<Output[]> {
  return (await registry.fire("gen.outputs", { roster })).map(({ handler, item }) => {
    if (isOutput(item)) return { path: item.path, content: item.content };
    const fault =
      "must return { path, content }, with a plain path in the project and outside .git and .roster";
    throw new RosterError([handlerFailure("gen.outputs", handler, fault)]);
  });
}

/** The bundle that takes the extensions to a host, if any of them would run there. */
export async function handlerOutputs({ project, registry, sources }: Loaded): Promise<Output[]> {
  const isNeeded = registry.registered.some(
    ({ handlers, definitions }) => definitions.length > 0 || handlers.some(runsOnHost),
  );
  if (!isNeeded) return [];
  const { bundleForHost } = await import("../config/host-bundle.ts");
  return [{ path: `modules/generated/${handlersFile}`, content: await bundleForHost(project, sources) }];
}
