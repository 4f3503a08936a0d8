// A runner as a process of its own, which connects to its agent's socket and does what comes down it.

import { setMaxListeners } from "node:events";
import { pause } from "../../files/pause.ts";
import { refuse } from "../../roster/finding.ts";
import { quote } from "../../roster/text.ts";
import { Client } from "../protocol/client.ts";
import { causeOf } from "./causes.ts";
import type { Instruction } from "./commands.ts";
import type { Reply } from "./link.ts";
import { type RunnerPlace, runner } from "./runner.ts";

type RunnerApi = {
  "runner.serve": { args: { agent: string }; item: Instruction; result: null };
  "runner.reply": { args: Reply; item: never; result: null };
  "runner.hint": { args: object; item: never; result: null };
};

const retryMs = { least: 100, most: 2000 };

function messageOf(error: unknown): string {
  return causeOf(error).slice(0, 2000).toWellFormed();
}

async function serveOnce(place: RunnerPlace): Promise<void> {
  const { agent, sessions, signal } = place;
  const controller = await Client.open<RunnerApi>(place.socket, { as: agent });
  // Nobody is left to hear how a command ends once the connection has.
  const ended = new AbortController();
  setMaxListeners(0, ended.signal);
  const commands = runner({ ...place, signal: ended.signal });
  const underWay = new Set<Promise<unknown>>();

  const perform = async ({ name, args }: Instruction): Promise<unknown> =>
    Object.hasOwn(commands, name)
      ? commands[name](args as never)
      : refuse("runner", `this runner has no command ${quote(name)}; restart it`);
  const obey = (instruction: Instruction): void => {
    const { id } = instruction;
    const done = perform(instruction)
      .then((result) => controller.call("runner.reply", { id, result }))
      .catch((error) => controller.call("runner.reply", { id, error: messageOf(error) }))
      .catch(() => {})
      .finally(() => underWay.delete(done));
    underWay.add(done);
  };
  const unsubscribe = sessions.onEnd(() => controller.call("runner.hint", {}).catch(() => {}));
  const leave = (): void => controller.close();
  signal.addEventListener("abort", leave);
  try {
    if (!signal.aborted) await controller.call("runner.serve", { agent }, obey);
  } finally {
    signal.removeEventListener("abort", leave);
    unsubscribe();
    controller.close();
    ended.abort();
    // So the next controller never sees a start or a stop half done.
    await Promise.all(underWay);
  }
}

/** Outlasts the controller, until `place.signal` aborts. It leaves the sessions running. */
export async function serveAsRunner(place: RunnerPlace, log: (text: string) => void): Promise<void> {
  const { signal } = place;
  let [wait, reported] = [retryMs.least, ""];
  while (!signal.aborted) {
    const began = performance.now();
    const fault = await serveOnce(place).then(() => "", messageOf);
    if (fault !== reported && !signal.aborted) log(fault);
    reported = fault;
    wait = performance.now() - began > retryMs.most ? retryMs.least : Math.min(retryMs.most, wait * 2);
    await pause(wait, signal);
  }
}
