// The harness events that `roster hook` answers, and which of them a config uses. Pure.
import type { PointName } from "./points.ts";
import type { Registry } from "./registry.ts";

export const hookHarnesses = ["claude-code", "codex", "opencode", "pi"] as const;

export type HookHarness = (typeof hookHarnesses)[number];

interface EventFacts {
  /** The guard that can deny it. */
  guard?: PointName;
  /** The other points that it fires. */
  points: readonly PointName[];
  /** The detectors need it. */
  detects?: true;
  /** The harnesses that send it. By default, all of them. */
  only?: readonly HookHarness[];
}

const facts = {
  SessionStart: { points: ["session.start", "ui.notes"], only: ["claude-code", "codex"] },
  SessionEnd: { points: ["session.end"], only: ["claude-code"] },
  UserPromptSubmit: { guard: "turn.start", points: [], detects: true },
  // An answer to a failed call cannot end a run, nor can any in the other harnesses, so a stop takes hold at the next call.
  PreToolUse: { guard: "tool.before", points: [], detects: true },
  PostToolUse: { points: ["tool.after"], detects: true },
  PostToolUseFailure: {
    points: ["tool.after", "error.classify", "error.repair"],
    detects: true,
    only: ["claude-code", "pi"],
  },
  PostToolBatch: { points: ["step.end"], only: ["claude-code"] },
  Stop: { guard: "turn.verify", points: ["turn.end"], detects: true, only: ["claude-code", "codex"] },
} satisfies Record<string, EventFacts>;

export type HookEvent = keyof typeof facts;

export const hookEvents: Record<HookEvent, EventFacts> = facts;

export interface EventUse {
  /** It has a guard, so it must be denied when the hook cannot run. */
  guarded: boolean;
  /** How long its handlers may take together. Zero when it has none. */
  budgetMs: number;
}

export interface HookUse {
  events: Partial<Record<HookEvent, EventUse>>;
  detects: boolean;
}

export const defaultTimeoutMs = 5000;

export function hookUse(registry: Registry, hasDetectors: boolean): HookUse {
  const detects = hasDetectors || registry.has("loop.detect");
  const used = Object.entries(hookEvents).flatMap(([event, { guard, points, detects: isNeeded }]) => {
    const isDetecting = detects && isNeeded;
    const fired = [...(guard ? [guard] : []), ...points];
    if (isDetecting && /^(Post|Stop)/.test(event)) fired.push("loop.detect", "loop.detected");
    const handlers = fired.flatMap((point) => registry.handlers(point));
    const budgetMs = handlers.reduce((sum, { timeoutMs = defaultTimeoutMs }) => sum + timeoutMs, 0);
    const guarded = guard !== undefined && registry.has(guard);
    return budgetMs > 0 || isDetecting ? [[event, { guarded, budgetMs }]] : [];
  });
  return { events: Object.fromEntries(used), detects };
}
