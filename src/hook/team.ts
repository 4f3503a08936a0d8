// What a hook in a team's session tells the controller. Nothing here throws, and every wait is short.
import type { HookEvent } from "../extensions/hook-events.ts";
import type { Caller } from "../extensions/points.ts";
import { redact } from "../roster/secret-text.ts";
import type { TeamApi } from "../runtime/controller/operations/index.ts";
import { Client, reach } from "../runtime/protocol/client.ts";
import { frame } from "../runtime/protocol/wire.ts";
import { type Payload, textOf } from "./payload.ts";

const [auditMs, escalationMs] = [250, 2000];

/** Whether the work ended well, and in time. The hook exits soon after, which ends whatever is left. */
function within(ms: number, work: () => Promise<boolean>): Promise<boolean> {
  return new Promise((resolve) => {
    setTimeout(resolve, ms, false);
    work().then(resolve, () => resolve(false));
  });
}

function short(value: unknown): string | undefined {
  const text = textOf(value);
  return text && redact(text).slice(0, 200).toWellFormed();
}

/** A file's path or a program's name. Any other part of an input may be a secret. */
function targetOf(input: unknown): string | undefined {
  const { file_path, filePath, notebook_path, path, command } = Object(input);
  const program = /^\s*([\w./-]+)(?=\s|$)/.exec(textOf(command) ?? "")?.[1];
  return short(program ?? file_path ?? filePath ?? notebook_path ?? path);
}

/** Hands a finished call to the socket, and waits for no answer. */
export async function audit(event: HookEvent, payload: Payload, caller: Caller): Promise<void> {
  const { agent, sessionAgent, harness } = caller;
  if (!sessionAgent || (event !== "PostToolUse" && event !== "PostToolUseFailure")) return;
  const args: TeamApi["audit"]["args"] = {
    type: event === "PostToolUse" ? "tool.called" : "tool.failed",
    subject: short(payload.tool_name),
    payload: {
      harness,
      session: short(process.env.ROSTER_SESSION),
      subagent: agent === sessionAgent ? undefined : short(agent),
      target: targetOf(payload.tool_input),
    },
  };
  await within(auditMs, async () => {
    const socket = await reach(process.env.ROSTER_SOCKET ?? "");
    const line = frame({ id: 1, op: "audit", args, as: sessionAgent });
    return socket !== undefined && new Promise((resolve) => socket.end(line, () => resolve(true)));
  });
}

/** Whether the controller has it. */
export function escalate(stop: { key: string; message: string }, { sessionAgent }: Caller): Promise<boolean> {
  return within(escalationMs, async () => {
    const team = await Client.open<TeamApi>(process.env.ROSTER_SOCKET ?? "", {
      as: sessionAgent ?? undefined,
    });
    await team.call("escalate", stop).finally(() => team.close());
    return true;
  });
}
