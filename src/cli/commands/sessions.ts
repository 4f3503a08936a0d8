import type { ExitCode } from "../command.ts";
import { report, type TeamOptions, wholeNumber } from "../team-client.ts";

export function peek(options: TeamOptions & { lines?: string }, [target]: [string]): Promise<ExitCode> {
  const lines = wholeNumber("--lines", options.lines);
  return report(options, "session.peek", { target, lines }, ({ text }) => (text === "" ? [] : [text]));
}

export function nudge(options: TeamOptions, [target, text]: [string, string | undefined]): Promise<ExitCode> {
  return report(options, "session.nudge", { target, text }, ({ session, woken }) => [
    `${woken ? "started" : "nudged"} ${session}`,
  ]);
}

export function suspend(options: TeamOptions & { reason?: string }, [agent]: [string]): Promise<ExitCode> {
  return report(options, "session.suspend", { agent, reason: options.reason }, ({ agent, changed }) => [
    changed ? `suspended ${agent}` : `${agent} was already suspended`,
  ]);
}

export function resume(options: TeamOptions, [agent]: [string]): Promise<ExitCode> {
  return report(options, "session.resume", { agent }, ({ agent, changed }) => [
    changed ? `resumed ${agent}` : `${agent} was neither suspended nor quarantined`,
  ]);
}
