// Tells the mediator of their mail. Each channel is a service of its own, so a slow one holds up nothing else.

import { pause } from "../../../files/pause.ts";
import { controllerActor } from "../../work/context.ts";
import { attemptMs, beginAttempt, type Channel, endAttempt, outlook, queueNews } from "../../work/notices.ts";
import type { Team } from "../team.ts";
import { postTo, runWith } from "./notify-channels.ts";
import { afterEachCommit } from "./on-commit.ts";

/** However busy the store is, it is looked at no more often than this. */
const restMs = 25;

async function attempt(team: Team, channel: Channel, stopping: AbortSignal): Promise<void> {
  const { root, settings } = team.config;
  const { command = [], webhook = "" } = settings.notify ?? {};
  const begun = await team.work(controllerActor, (work) => beginAttempt(work, channel));
  if (begun === undefined) return;
  const { mail } = begun;
  // Chat services show `text`, and pass over the rest.
  const json = JSON.stringify({ ...mail, text: `${mail.from}: ${mail.subject}` });

  const ending = new AbortController();
  const stop = (): void => ending.abort("the controller stopped");
  const timer = setTimeout(() => ending.abort(`it took more than ${attemptMs / 1000} s`), attemptMs);
  stopping.addEventListener("abort", stop);
  if (stopping.aborted) stop();
  const failure = await (channel === "command"
    ? runWith(command, json, root, ending.signal)
    : postTo(webhook, json, ending.signal)
  ).finally(() => {
    clearTimeout(timer);
    stopping.removeEventListener("abort", stop);
  });

  const fault = failure && (ending.signal.aborted ? String(ending.signal.reason) : failure.fault);
  if (failure)
    team.log([`the ${channel} of \`notify\` failed`, fault, failure.detail].filter(Boolean).join(": "));
  await team.work(controllerActor, (work) => endAttempt(work, channel, begun, fault));
}

function serve(team: Team, channel: Channel, signal: AbortSignal): Promise<void> {
  let seen = 0;
  const isSet = (): boolean => team.config.settings.notify?.[channel] !== undefined;
  return afterEachCommit(team, signal, async () => {
    if (!isSet() || !(await pause(restMs, signal))) return undefined;
    const found = await team.store.read((view) => outlook(view, channel, team.config.roster.mediator, seen));
    seen = found.seen;
    const untilDue = found.due && Date.parse(found.due) - team.store.clock().getTime();
    if (found.hasNews) await team.work(controllerActor, (work) => queueNews(work, channel));
    else if (typeof untilDue !== "number") return undefined;
    else if (untilDue > 0) return untilDue;
    if (isSet()) await attempt(team, channel, signal);
    return 0;
  });
}

export function notifyByCommand(team: Team, signal: AbortSignal): Promise<void> {
  return serve(team, "command", signal);
}

export function notifyByWebhook(team: Team, signal: AbortSignal): Promise<void> {
  return serve(team, "webhook", signal);
}
