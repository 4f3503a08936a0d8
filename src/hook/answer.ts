// What a hook has to say, and how each harness wants to hear it. Pure.
import type { HookEvent, HookHarness } from "../extensions/hook-events.ts";

export interface Reply {
  deny?: string | undefined;
  /** A person is to decide. */
  ask?: string | undefined;
  /** End the run, for this reason. */
  stop?: string | undefined;
  /** For the agent to read. */
  context: string[];
  /** For the person to read. */
  notes: string[];
}

export interface Answer {
  stdout: string;
  stderr: string;
  exitCode: number;
}

function line(value: object): string {
  const text = JSON.stringify(value);
  return text === "{}" ? "" : `${text}\n`;
}

function joined(lines: readonly string[]): string | undefined {
  return lines.length === 0 ? undefined : lines.join("\n");
}

function permission(permissionDecision: string, permissionDecisionReason: string): object {
  return {
    hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision, permissionDecisionReason },
  };
}

/** Says nothing to allow, since an explicit `allow` would skip the harness's own permission checks. */
export function answerOf(reply: Reply, event: HookEvent, harness: HookHarness): Answer {
  const { ask, stop, context, notes } = reply;
  const isClaudeCall = harness === "claude-code" && event === "PreToolUse";
  const deny =
    reply.deny ?? (ask === undefined || isClaudeCall ? undefined : `${ask} (a person must approve this)`);
  if (deny !== undefined && stop !== undefined && isClaudeCall) {
    const said = { continue: false, stopReason: stop, ...permission("deny", deny) };
    return { stdout: line(said), stderr: "", exitCode: 0 };
  }
  if (deny !== undefined && (stop === undefined || event === "PreToolUse")) {
    const reason = [deny, ...context, ...notes].join("\n");
    const said = event === "PreToolUse" ? permission("deny", reason) : { decision: "block", reason };
    // Exit 2 denies even when a handler's child process has spoilt the JSON.
    return { stdout: line(said), stderr: `${reason}\n`, exitCode: 2 };
  }
  // At the end of a turn there is no agent left to read anything.
  const [forAgent, forPerson] = event === "Stop" ? [[], [...context, ...notes]] : [context, notes];
  const additionalContext = joined(stop !== undefined && event !== "Stop" ? [...forAgent, stop] : forAgent);
  const said = {
    ...(stop !== undefined && { continue: false, stopReason: stop }),
    systemMessage: joined(forPerson),
    hookSpecificOutput: additionalContext && { hookEventName: event, additionalContext },
    ...(ask !== undefined && isClaudeCall && permission("ask", ask)),
  };
  return { stdout: line(said), stderr: "", exitCode: 0 };
}
