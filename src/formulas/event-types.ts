// Every type of event that the controller records, so that a filter which can match none is noticed.
import { suggester } from "../roster/suggest.ts";
import { quote } from "../roster/text.ts";

const happenings: Record<string, string> = {
  task: "created updated routed reopened claimed released closed imported",
  convoy: "created updated reopened closed",
  mail: "sent read replied archived",
  escalation: "raised arrived",
  notification: "sent failed",
  molecule: "closed expired",
  check: "queued passed failed",
  order: "fired skipped completed failed",
  session:
    "started adopted nudged stopped crashed asking limited stalled recovered quarantined suspended resumed unavailable unknown",
  runner: "connected disconnected",
  controller: "started stopped",
  config: "reloaded rejected",
  audit: "tool.called tool.failed dropped",
};

export const eventTypes: readonly string[] = Object.entries(happenings).flatMap(([family, names]) =>
  names.split(" ").map((name) => `${family}.${name}`),
);

/** Why no event matches a type or a family. Any type may be in the audit family. */
export function eventTypeFault(type: string): string | undefined {
  const families = Object.keys(happenings).map((family) => `${family}.*`);
  if (eventTypes.includes(type) || families.includes(type) || type.startsWith("audit.")) return undefined;
  const own = eventTypes.filter((it) => it.startsWith(`${type.split(".")[0]}.`));
  const advice = families.includes(`${type}.*`)
    ? `did you mean ${quote(`${type}.*`)}?`
    : suggester(own.length > 0 ? own : eventTypes)(type);
  return `no event has the type ${quote(type)}; ${advice}`;
}
