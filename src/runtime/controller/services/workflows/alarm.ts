import { pause } from "../../../../files/pause.ts";
import type { Team } from "../../team.ts";

/** Timers stand still while a machine sleeps, so the clock is consulted this often. The store is not. */
const longestNapMs = 60_000;
const retryMs = 2000;

/** Repeats a turn whenever it is rung, or at the time that the turn asked for. */
export class Alarm {
  private rung = new AbortController();

  ring(): void {
    this.rung.abort();
  }

  /** A turn that throws is logged and taken again. */
  async repeat(
    team: Team,
    signal: AbortSignal,
    what: string,
    turn: () => Promise<number | undefined>,
  ): Promise<void> {
    const now = (): number => team.store.clock().getTime();
    const onAbort = (): void => this.ring();
    signal.addEventListener("abort", onAbort);
    let reported = "";
    while (!signal.aborted) {
      // Made before the turn, so that a ring during it is not slept through.
      this.rung = new AbortController();
      let next = Number.POSITIVE_INFINITY;
      try {
        next = (await turn()) ?? next;
        reported = "";
      } catch (error) {
        if (String(error) !== reported && !signal.aborted) team.log(`${what}: ${String(error)}`);
        reported = String(error);
        next = now() + retryMs;
      }
      while (
        (await pause(Math.max(0, Math.min(next - now(), longestNapMs)), this.rung.signal)) &&
        now() < next
      );
    }
    signal.removeEventListener("abort", onAbort);
  }
}
