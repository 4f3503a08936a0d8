// Keeps one agent as the roster wants it. Each has a loop of its own, so a slow runner holds up no other agent.

import { patrolDefaults } from "../../../../roster/schema/patrol.ts";
import { announce } from "../../../patrol/changes.ts";
import { demandOn } from "../../../patrol/demand.ts";
import { concerns } from "../../../patrol/nudges.ts";
import { owes, plan } from "../../../patrol/plan.ts";
import { doubling, minute, type Situation, second } from "../../../patrol/situation.ts";
import { type Standing, standingOf, suspensions } from "../../../patrol/standing.ts";
import { wantedOf } from "../../../patrol/wanted.ts";
import { traceOf } from "../../../runner/causes.ts";
import type { Sighting } from "../../../runner/commands.ts";
import { isAgent } from "../../../work/delegation.ts";
import { perform, stop, writeOff } from "./actions.ts";
import { Post } from "./post.ts";

/** More than any pool needs in a row. Only a runner that contradicts itself comes near it. */
const mostSteps = 300;

export class Keeper extends Post {
  /** When it next has something to do unasked. */
  dueAt = 0;
  private turn: Promise<unknown> = Promise.resolve();
  private nextRound: Promise<void> | undefined;
  private faults = 0;
  private isRetired = false;

  /** Runs after whatever is under way for this agent. */
  inTurn<T>(act: () => Promise<T>): Promise<T> {
    const done = this.turn.then(act);
    this.turn = done.catch(() => {});
    return done;
  }

  /** Does all that is due. Calls that come during a round share the next. Never throws. */
  tend(): Promise<void> {
    this.dueAt = Infinity;
    this.nextRound ??= this.inTurn(async () => {
      this.nextRound = undefined;
      try {
        this.dueAt = await this.round();
        this.faults = 0;
      } catch (error) {
        if (this.faults === 0 && !this.isRetired) this.log(error);
        this.sightings = undefined;
        this.dueAt = this.now + doubling(second, this.faults++, 15 * second);
      }
    });
    return this.nextRound;
  }

  /** Starts nothing from now on. With a reason, it stops every session, whether or not the store can record that. */
  retire(reason: string | undefined): Promise<void> {
    this.isRetired = true;
    return this.inTurn(async () => {
      if (reason === undefined || this.team.runners.of(this.agent) === undefined) return;
      const { sessions = [] } = await this.standing().catch((): Partial<Standing> => ({}));
      await Promise.all(
        sessions.map((session) => stop(this, session, reason).catch((error) => this.log(error))),
      );
      await Promise.all((await this.runner.list({})).map((sighting) => this.runner.stop(sighting)));
    }).catch((error) => this.log(error));
  }

  private log(error: unknown): void {
    this.team.log(`${this.agent}: ${traceOf(error)}`);
  }

  private async round(): Promise<number> {
    if (!this.isRetired && this.team.runners.isGone(this.agent)) return writeOff(this).then(() => Infinity);
    for (let step = 0; step < mostSteps; step++) {
      if (this.isRetired || this.team.runners.of(this.agent) === undefined) return Infinity;
      const situation = await this.survey();
      const intents = plan(situation);
      const due = intents.find(({ at }) => at <= situation.now);
      if (due === undefined || this.isRetired) return Math.min(...intents.map(({ at }) => at));
      await perform(this, situation, due);
    }
    return this.now + 15 * second;
  }

  /** A probe that fails says nothing of the sessions: nothing is started, ended or released until one succeeds. */
  private async probe(): Promise<Sighting[]> {
    this.sightings ??= this.runner.list({});
    try {
      return await this.sightings;
    } catch (error) {
      const isConnected = this.team.runners.of(this.agent) !== undefined;
      if (isConnected) await this.noteUnknown(await this.standing(), Object(error).message);
      throw error;
    }
  }

  private async noteUnknown(standing: Standing, unknown: string | undefined): Promise<void> {
    if (standing.unknown === unknown) return;
    await this.revise((before, work) => {
      announce(work, before, unknown === undefined ? "recovered" : "unknown");
      return { ...before, unknown };
    });
  }

  private async survey(): Promise<Situation> {
    const { team, agent } = this;
    // Before the store is read, so that all which a dead session did is seen with its death.
    const sightings = await this.probe();
    const { roster, settings } = team.config;
    const wanted = team.runners.has(agent) ? wantedOf(roster, settings, agent) : undefined;
    const { standing, isSuspended, demand } = await team.store.read(async (view) => ({
      standing: await standingOf(view, agent, this.host),
      isSuspended: (await view.records.get(suspensions, agent)) !== undefined,
      demand: await demandOn(view, agent, wanted?.max ?? 0),
    }));
    await this.noteUnknown(standing, undefined);
    const situation: Situation = {
      now: this.now,
      wanted,
      halt: !isAgent(roster, agent)
        ? "the agent has left the roster"
        : isSuspended
          ? "the agent is suspended"
          : undefined,
      woken: this.woken,
      notBefore: this.notBefore,
      stallMs: settings.patrol && (settings.patrol.stallMinutes ?? patrolDefaults.stallMinutes) * minute,
      standing,
      sightings,
      demand,
      memory: (id) => this.memory(id),
    };
    this.remember(situation);
    return situation;
  }

  private remember(situation: Situation): void {
    const { standing, sightings, now } = situation;
    const about = concerns(situation, standing.sessions);
    for (const session of standing.sessions) {
      const memory = this.memory(session.id);
      if (sightings.some(({ life, running }) => life === session.life && running)) memory.seenAt ??= now;
      memory.owingSince = owes(situation, session) ? (memory.owingSince ?? now) : undefined;
      // What has gone is news if it comes back.
      memory.told = memory.told.filter((key) => about.get(session.id)?.includes(key));
    }
  }
}
