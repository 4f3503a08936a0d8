// What this controller knows of one agent's sessions beyond the store, and its way to both.
import { isDeepStrictEqual } from "node:util";
import { refuse } from "../../../../roster/finding.ts";
import { quote } from "../../../../roster/text.ts";
import { save } from "../../../patrol/changes.ts";
import { blankMemory, type Memory } from "../../../patrol/situation.ts";
import { type Standing, standingOf } from "../../../patrol/standing.ts";
import type { RunnerCommands, Sighting } from "../../../runner/commands.ts";
import { controllerActor, type Work } from "../../../work/context.ts";
import type { Team } from "../../team.ts";

export class Post {
  readonly team: Team;
  readonly agent: string;
  /** Undefined when the runner has to be asked again. */
  sightings: Promise<Sighting[]> | undefined;
  /** A person has asked for a session. */
  woken = false;
  /** After a start was not possible. */
  notBefore = 0;
  readonly memories = new Map<string, Memory>();

  constructor(team: Team, agent: string) {
    this.team = team;
    this.agent = agent;
  }

  get now(): number {
    return this.team.store.clock().getTime();
  }

  get host(): string | null {
    return this.team.runners.host ?? null;
  }

  get runner(): RunnerCommands {
    return (
      this.team.runners.of(this.agent) ??
      refuse("runner", `the runner of ${quote(this.agent)} is not connected`)
    );
  }

  memory(id: string): Memory {
    const memory = this.memories.get(id) ?? blankMemory();
    this.memories.set(id, memory);
    return memory;
  }

  standing(): Promise<Standing> {
    return this.team.store.read((view) => standingOf(view, this.agent, this.host));
  }

  /** One transaction on the standing as it is now, which another host's `resume` may have changed. */
  revise(change: (standing: Standing, work: Work) => Standing | Promise<Standing>): Promise<Standing> {
    return this.team.work(controllerActor, async (work) => {
      const before = await standingOf(work, this.agent, this.host);
      const after = await change(before, work);
      if (!isDeepStrictEqual(before, after)) await save(work, after);
      return after;
    });
  }
}
