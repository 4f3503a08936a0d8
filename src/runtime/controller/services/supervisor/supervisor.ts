// Tells each agent's keeper when to look: on an event that concerns it, on a hint from its runner, and when it asked to.

import { pause } from "../../../../files/pause.ts";
import { standingKey, standings } from "../../../patrol/standing.ts";
import type { TeamEvent } from "../../../store/events.ts";
import type { Actor } from "../../../work/context.ts";
import type { Team } from "../../team.ts";
import { Keeper } from "./keeper.ts";

const followed = [
  "task.*",
  "convoy.closed",
  "molecule.*",
  "mail.*",
  "config.reloaded",
  "session.suspended",
  "session.resumed",
];
/** These can make work ready for nobody but the task's own assignee. */
const local = ["task.created", "task.claimed", "task.released"];
const isCall = /^(task\.|mail\.|sling$|escalate$)/;
const isProgress = /^(task\.(create|update|close|reopen)|mail\.(send|read|reply|archive)|sling|escalate)$/;
const tickMs = { least: 20, most: 1000 };
/** Under load, the events of this long are acted on together. */
const gatherMs = 50;
const runnersReturnMs = 5000;
/** A runner is its agent's, and may not hold up `down` for longer. */
export const runnersStopMs = 30_000;

/** Undefined for every agent. */
function concerned({ type, subject, payload }: TeamEvent): unknown {
  if (type.startsWith("mail.")) return payload?.to ?? null;
  if (type.startsWith("session.")) return subject;
  return local.includes(type) ? (payload?.assignee ?? null) : undefined;
}

export class Supervisor {
  private readonly team: () => Team;
  private readonly keepers = new Map<string, Keeper>();
  private timer: NodeJS.Timeout | undefined;
  private isRunning = false;

  constructor(team: () => Team) {
    this.team = team;
  }

  keeperOf(agent: string): Keeper {
    const keeper = this.keepers.get(agent) ?? new Keeper(this.team(), agent);
    this.keepers.set(agent, keeper);
    return keeper;
  }

  /** A request has succeeded, which answers its session's nudges. */
  heard({ name, session = "" }: Actor, op: string): void {
    const keeper = this.keepers.get(name);
    const memory = keeper?.memories.get(session);
    if (keeper === undefined || memory === undefined || !isCall.test(op)) return;
    const wasSilent = memory.unanswered > 0;
    Object.assign(
      memory,
      { heardAt: keeper.now, unanswered: 0 },
      isProgress.test(op) && { progressAt: keeper.now },
    );
    if (op === "task.release") memory.releases++;
    // It may take one task for each nudge.
    if (op === "task.close") Object.assign(memory, { told: [], releases: 0, hasClosed: true });
    if (wasSilent) void this.tend(keeper);
  }

  async tend(keeper: Keeper): Promise<void> {
    await keeper.tend();
    this.tick();
  }

  async run(signal: AbortSignal): Promise<void> {
    const { store, runners } = this.team();
    const hinted = new Set<Keeper>();
    const unsubscribe = runners.onChange((agent) => {
      const keeper = this.keepers.get(agent);
      if (keeper === undefined) return;
      [keeper.sightings, keeper.notBefore] = [undefined, 0];
      // However many hints come while its keeper is busy, they cost one round.
      if (hinted.has(keeper)) return;
      hinted.add(keeper);
      void keeper.inTurn(async () => hinted.delete(keeper)).then(() => this.refresh(keeper));
    });
    this.isRunning = true;
    try {
      const after = await store.read(({ events }) => events.latestSeq());
      await this.enlist();
      for await (const page of store.events({ types: followed, after }, signal)) {
        if (page.some(({ type }) => type === "config.reloaded" || type === "session.resumed"))
          await this.enlist();
        const names = new Set(page.map(concerned));
        for (const [name, keeper] of this.keepers)
          if (names.has(name) || names.has(undefined)) void this.tend(keeper);
        if (page.length < 500) await pause(gatherMs, signal);
      }
    } finally {
      this.isRunning = false;
      clearTimeout(this.timer);
      unsubscribe();
    }
  }

  /** With a reason, stops every session. Without one, leaves them for the next controller to adopt. */
  async close(reason: string | undefined): Promise<void> {
    const { runners, config } = this.team();
    for (const [name, { harness }] of Object.entries(config.roster.agents)) if (harness) this.keeperOf(name);
    if (reason === undefined) runners.close();
    const retire = async (keeper: Keeper): Promise<void> => {
      await keeper.retire(undefined);
      if (reason === undefined) return;
      await this.awaitRunner(keeper);
      await keeper.retire(reason);
    };
    const impatient = setTimeout(() => runners.close(), runnersStopMs);
    await Promise.all([...this.keepers.values()].map(retire));
    clearTimeout(impatient);
    runners.close();
  }

  /** A controller that has only just started may not have heard from a runner yet. */
  private async awaitRunner(keeper: Keeper): Promise<void> {
    const isAway = (): boolean => this.team().runners.of(keeper.agent) === undefined;
    if (!isAway() || (await keeper.standing().catch(() => undefined))?.sessions.length === 0) return;
    const patience = AbortSignal.timeout(runnersReturnMs);
    while (isAway() && (await pause(50, patience)));
    if (isAway())
      this.team().log(`${keeper.agent}: its runner is not connected, so its sessions were not stopped`);
  }

  /** Sessions that are already running get the `roster` of this controller too. */
  private async refresh(keeper: Keeper): Promise<void> {
    await this.tend(keeper);
    const { runners } = this.team();
    if (keeper.memories.size === 0 || !runners.has(keeper.agent)) return;
    await runners
      .of(keeper.agent)
      ?.prepare({ profile: runners.profileOf(keeper.agent) })
      .catch(() => {});
  }

  /** Gives a keeper to each agent that should have sessions here, or has some. */
  private async enlist(): Promise<void> {
    const { store, runners, config } = this.team();
    const recorded = [...(await store.read(({ records }) => records.all(standings))).values()];
    // A move or a backup has brought them from the other kind of store, and no controller would ever tend them.
    const strays = recorded.filter(({ host }) => (host === null) !== (runners.host === undefined));
    for (const stray of strays)
      await store.write(({ records }) => records.remove(standings, standingKey(stray)));
    for (const { agent, host, sessions } of recorded)
      if (host === (runners.host ?? null) && sessions.length > 0) this.keeperOf(agent);
    for (const [name, { harness }] of Object.entries(config.roster.agents)) if (harness) this.keeperOf(name);
    for (const keeper of this.keepers.values()) {
      keeper.notBefore = 0;
      void this.refresh(keeper);
    }
  }

  /** Compares numbers and nothing else. It never sleeps long, as the clock may jump. */
  private tick(): void {
    clearTimeout(this.timer);
    if (!this.isRunning || this.keepers.size === 0) return;
    const now = this.team().store.clock().getTime();
    for (const keeper of this.keepers.values()) if (keeper.dueAt <= now) void this.tend(keeper);
    const next = Math.min(...[...this.keepers.values()].map(({ dueAt }) => dueAt));
    this.timer = setTimeout(() => this.tick(), Math.min(tickMs.most, Math.max(tickMs.least, next - now)));
  }
}

export function superviseSessions(team: Team, signal: AbortSignal): Promise<void> {
  return team.supervisor.run(signal);
}
