// Fires the points of one harness event, and feeds the detectors.
import { detect } from "../detectors/built-in.ts";
import { classifyError } from "../detectors/classify.ts";
import { announce, decide, emptyHistory, withObservation } from "../detectors/decide.ts";
import { fingerprint, observeCall, observeTurn } from "../detectors/observe.ts";
import type { Decision, Detection, Observation } from "../detectors/types.ts";
import type { HookEvent } from "../extensions/hook-events.ts";
import type { Verdict } from "../extensions/kinds.ts";
import type { Caller } from "../extensions/points.ts";
import { handlerFailure, type OnFailure, type Registry } from "../extensions/registry.ts";
import { redact } from "../roster/secret-text.ts";
import type { Reply } from "./answer.ts";
import { readSession, type Session, updateSession } from "./history.ts";
import { callOf, type Payload, textOf, toolsOf } from "./payload.ts";
import { type HookPlan, own } from "./plan.ts";

export interface HookCall {
  event: HookEvent;
  payload: Payload;
  caller: Caller;
  via: string;
  root: string;
  plan: HookPlan;
  registry: Registry;
}

interface Work extends HookCall {
  reply: Reply;
  report: OnFailure;
}

const mostHandled = 64;

function sessionKey({ root, caller, payload }: HookCall): unknown {
  return [root, caller.session, caller.agent, payload.agent_id];
}

function escalationOf({ plan, caller }: HookCall): string {
  return own(plan.escalations, caller.agent) ?? own(plan.escalations, caller.sessionAgent) ?? plan.mediator;
}

function lastMessage({ payload }: HookCall): string {
  return textOf(payload.last_assistant_message) ?? "";
}

function judge(call: HookCall): Promise<Verdict> | undefined {
  const { event, payload, caller, registry } = call;
  if (event === "PreToolUse") return registry.fire("tool.before", callOf(payload, caller));
  if (event === "Stop") return registry.fire("turn.verify", { ...caller, output: lastMessage(call) });
  if (event !== "UserPromptSubmit") return undefined;
  return registry.fire("turn.start", { ...caller, prompt: textOf(payload.prompt) ?? "" });
}

/** A launch inside the project, or on a host, has the hook registered twice. Only one of them records an event. */
async function isFirst(call: HookCall): Promise<boolean> {
  // One plugin may have added to the result that the next one sends.
  const event = fingerprint([call.event, call.payload.tool_use_id ?? call.payload]);
  const { handled } = await updateSession(sessionKey(call), (session) =>
    session.handled.some(([seen]) => seen === event)
      ? session
      : { ...session, handled: [...session.handled.slice(1 - mostHandled), [event, call.via]] },
  );
  return handled.some(([seen, via]) => seen === event && via === call.via);
}

function texts({ report }: Work, point: string, given: { handler: string; item: unknown }[]): string[] {
  for (const { handler, item } of given)
    if (typeof item !== "string")
      report(handlerFailure(point, handler, "returned something that is not text"));
  return given.flatMap(({ item }) => textOf(item) ?? []);
}

function isInTeam({ caller }: HookCall): boolean {
  return Boolean(process.env.ROSTER_SOCKET && caller.sessionAgent);
}

function stopReport(call: HookCall, { detector, reason }: Decision): Session["unreported"] {
  const { agent, sessionAgent } = call.caller;
  const who = agent === sessionAgent ? agent : `${agent}, a subagent of ${sessionAgent},`;
  const message = `${who} was stopped in a loop [${detector}]\n\n${redact(reason).slice(0, 2000)}`;
  return { key: `stop:${fingerprint([sessionKey(call), Date.now()])}`, message: message.toWellFormed() };
}

/** A stopped agent can call no tool, so the hook escalates for it. Each later event tries again, under the same key. */
async function reportStop(call: HookCall): Promise<void> {
  const stop = call.plan.detects && isInTeam(call) ? readSession(sessionKey(call))?.unreported : undefined;
  if (stop === undefined || !(await (await import("./team.ts")).escalate(stop, call.caller))) return;
  await updateSession(sessionKey(call), (session) =>
    session.unreported?.key === stop.key ? { ...session, unreported: undefined } : session,
  );
}

async function watch(work: Work, observation: Observation): Promise<void> {
  const { plan, caller, registry, reply, report } = work;
  if (!plan.detects) return;
  const { history } = await updateSession(sessionKey(work), (session) => ({
    ...session,
    history: withObservation(session.history, observation),
  }));
  const detections: [string, Detection][] = plan.detectors
    ? detect(history.observations, plan.detectors)
    : [];
  const custom = await registry.fire("loop.detect", { ...caller, history: history.observations }, report);
  for (const { handler, item } of custom) {
    if (typeof item?.reason === "string") detections.push([handler, item]);
    else report(handlerFailure("loop.detect", handler, "returned no { reason }"));
  }
  if (detections.length === 0) return;

  let decision: Decision | undefined;
  await updateSession(sessionKey(work), (session) => {
    const decided = decide(session.history, detections);
    decision = decided.decision;
    const isNewStop = decision?.action === "stop" && session.history.stoppedBy === undefined;
    const unreported =
      decision && isNewStop && isInTeam(work) ? stopReport(work, decision) : session.unreported;
    return { ...session, history: decided.history, unreported };
  });
  if (decision === undefined) return;
  const escalation = escalationOf(work);
  if (decision.action === "stop") reply.stop = announce(decision, escalation);
  else reply.context.push(announce(decision, escalation));
  await registry.fire("loop.detected", { ...caller, ...decision, escalation }, report);
}

async function afterCall(work: Work, error: string | undefined): Promise<void> {
  const { payload, caller, plan, registry, reply, report } = work;
  const call = callOf(payload, caller);
  const result = error === undefined ? { ...call, output: payload.tool_response } : { ...call, error };
  await registry.fire("tool.after", result, report);
  // A person's interruption is no fault of the agent.
  if (payload.is_interrupt === true) return;
  let errorClass: string | undefined;
  if (error !== undefined) {
    const failed = { ...caller, tool: call.tool, error };
    const named = texts(work, "error.classify", await registry.fire("error.classify", failed, report));
    errorClass = named[0]?.slice(0, 64) ?? classifyError(error);
    const advice = await registry.fire("error.repair", { ...failed, class: errorClass }, report);
    reply.context.push(...texts(work, "error.repair", advice));
  }
  await watch(work, observeCall(result, errorClass, plan.detectors?.pollingTools));
}

const followUps: Record<Exclude<HookEvent, "PreToolUse">, (work: Work) => Promise<unknown>> = {
  async SessionStart(work) {
    const { registry, caller, reply, report } = work;
    reply.context.push(...texts(work, "session.start", await registry.fire("session.start", caller, report)));
    const notes = await registry.fire("ui.notes", { view: "session", agent: caller.agent }, report);
    reply.notes.push(...texts(work, "ui.notes", notes));
  },
  SessionEnd: ({ registry, caller, report }) => registry.fire("session.end", caller, report),
  async UserPromptSubmit(work) {
    if (work.plan.detects && work.reply.deny === undefined)
      await updateSession(sessionKey(work), (session) => ({ ...session, history: emptyHistory }));
  },
  PostToolUse: (work) => afterCall(work, undefined),
  PostToolUseFailure: (work) => afterCall(work, textOf(work.payload.error) ?? ""),
  PostToolBatch: ({ registry, caller, payload, report }) =>
    registry.fire("step.end", { ...caller, tools: toolsOf(payload) }, report),
  async Stop(work) {
    const { registry, caller, reply, report } = work;
    await watch(work, observeTurn(lastMessage(work)));
    if ((reply.deny ?? reply.ask) === undefined || reply.stop !== undefined)
      await registry.fire("turn.end", { ...caller, output: lastMessage(work) }, report);
  },
};

async function replyTo(call: HookCall): Promise<Reply> {
  const reply: Reply = { context: [], notes: [] };
  const verdict = await judge(call);
  if (verdict !== undefined && verdict.decision !== "allow")
    reply[verdict.decision] = `[${verdict.handler}] ${verdict.reason}`;
  if (call.event === "PreToolUse") {
    const stoppedBy = call.plan.detects ? readSession(sessionKey(call))?.history.stoppedBy : undefined;
    if (stoppedBy === undefined || reply.deny !== undefined) return reply;
    const reason = `Stopped in a loop [${stoppedBy}]. End your turn, and escalate to ${escalationOf(call)}.`;
    return { ...reply, deny: reason, ask: undefined, stop: reason };
  }
  const work: Work = { ...call, reply, report: ({ message }) => reply.notes.push(`roster: ${message}`) };
  // The verdict stands, and the observers run, even where no history can be kept.
  const unkept = (error: unknown): true => {
    reply.notes.push(`roster: no history could be kept: ${Object(error).message}`);
    return true;
  };
  if (await isFirst(call).catch(unkept)) {
    await followUps[call.event](work).catch((error) => reply.notes.push(`roster: ${Object(error).message}`));
  }
  return reply;
}

export async function respond(call: HookCall): Promise<Reply> {
  const reply = await replyTo(call);
  await reportStop(call).catch(() => undefined);
  return reply;
}
