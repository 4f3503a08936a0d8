// A request that carries a key takes effect once, however often it is sent.
import { hash } from "node:crypto";
import { refuse } from "../../roster/finding.ts";
import { quote } from "../../roster/text.ts";
import type { RecordKind } from "../store/records.ts";
import type { Change } from "../store/store.ts";
import type { Work } from "./context.ts";

const answers: RecordKind<{ at: string; request: string; result: unknown }> = { name: "answer" };

export async function once<T>(work: Work, key: string, request: unknown, act: () => Promise<T>): Promise<T> {
  const name = JSON.stringify([work.actor.name, key]);
  const digest = hash("sha256", JSON.stringify(request));
  const earlier = await work.records.get(answers, name);
  if (earlier?.request === digest) return earlier.result as T;
  if (earlier !== undefined) refuse("request", `the key ${quote(key)} has been used for another request`);
  const result = await act();
  await work.records.put(answers, name, { at: work.now, request: digest, result });
  return result;
}

export async function forgetAnswers({ records }: Change, before: string): Promise<void> {
  for (const [name, { at }] of await records.all(answers))
    if (at < before) await records.remove(answers, name);
}
