import { Cron } from "croner";

interface Schedule {
  schedule: string;
  tz: string;
}

/** The first time of the schedule that is later than `after`. Undefined when there is none. */
export function nextOccasion({ schedule, tz }: Schedule, after: number): number | undefined {
  return new Cron(schedule, { timezone: tz, mode: "5-part" }).nextRun(new Date(after))?.getTime();
}

export function isTimeZone(tz: string): boolean {
  try {
    return new Intl.DateTimeFormat("en", { timeZone: tz }) !== undefined;
  } catch {
    return false;
  }
}

export function scheduleFault(schedule: string): string | undefined {
  const form = "write five fields (minute, hour, day, month, weekday), as in `0 3 * * *`";
  // The library would take a text with a colon for one date.
  if (schedule.includes(":")) return `is not a schedule; ${form}`;
  try {
    return nextOccasion({ schedule, tz: "UTC" }, Date.UTC(2024, 0)) === undefined ? "never comes" : undefined;
  } catch {
    return `is not a schedule; ${form}`;
  }
}
