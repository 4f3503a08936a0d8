import { caught } from "../../config/reader.ts";
import { readText } from "../../files/decode.ts";
import { parseJson } from "../../files/json.ts";
import { gather } from "../../project/routing/route.ts";
import type { HarnessId } from "../../roster/harness-ids.ts";
import { isMap } from "../../roster/schema/walk.ts";
import { Unreadable } from "../../routing/read.ts";
import { decide } from "../../routing/router.ts";
import { timestamp } from "../../routing/schema/host.ts";
import { writtenPlan } from "../../routing/written-plan.ts";
import type { CommonOptions } from "../command.ts";
import { checkCompanion } from "../companion.ts";
import type { Outcome } from "../route-preview.ts";
import { note, printJson, printLines } from "../terminal.ts";

interface Options extends CommonOptions {
  task?: string;
  difficulty?: string;
  as?: string;
  host?: string;
  profile?: string;
  active?: string;
  now?: string;
  declined?: boolean;
  harness?: HarnessId;
  preview?: boolean;
  apply?: boolean;
  yes?: boolean;
}

/** A file that cannot be read is malformed input like any other, so the answer is still a result. */
function documentIn(file: string | undefined): unknown {
  try {
    return file === undefined ? undefined : parseJson(readText(".", file), file);
  } catch (thrown) {
    const [{ line = null, column = null, message = "" } = {}] = caught(thrown).findings;
    return new Unreadable(`${file}${line === null ? "" : `:${line}:${column}`}: ${message}`);
  }
}

function taskFrom({ task: file, difficulty, as }: Options): unknown {
  const task = file === undefined ? {} : documentIn(file);
  if (task instanceof Unreadable || !isMap(task)) return task;
  return {
    ...task,
    agent: as ?? task.agent ?? (process.env.ROSTER_AGENT || undefined),
    ...(difficulty !== undefined && { difficulty, difficulty_source: "explicit-user" }),
  };
}

export async function run(options: Options): Promise<number> {
  if (options.now !== undefined && !timestamp.safeParse(options.now).success) {
    note("error: --now takes a time with seconds and a zone, such as 2026-01-31T09:00:00Z");
    return 2;
  }
  const [gathered, companion] = await Promise.all([
    gather({
      ...options,
      host: documentIn(options.host),
      profile: documentIn(options.profile),
      active: documentIn(options.active),
      task: taskFrom(options),
      now: options.now === undefined ? undefined : new Date(options.now),
    }),
    // A file may describe any host, of which this machine's companion says nothing.
    options.host === undefined ? checkCompanion(options) : undefined,
  ]);
  const notes = [...(gathered.request.notes ?? []), ...(companion?.reasons ?? [])];
  const request = { ...gathered.request, companion: companion?.state, notes };
  const planned = decide(request);
  const { routed, mode, ok, lines }: Outcome =
    options.preview || options.apply
      ? await (await import("../route-preview.ts")).previewOrApply(planned, { ...gathered, request }, options)
      : { routed: planned, mode: "plan-only", ok: planned.ready !== undefined, lines: [] };
  if (options.json) printJson(routed.result);
  else printLines([...writtenPlan(routed, mode), ...(lines.length > 0 ? ["", ...lines] : [])]);
  return ok ? 0 : 1;
}
