import type { AnswerEntry } from "../../files/entries/entry.ts";
import type { Observation } from "../../routing/observation.ts";
import type { ModelChoice } from "../../routing/tier.ts";

export interface ProbePlace {
  /** The client's program, by its absolute path. */
  program: string;
  workspace: string;
  /** An empty folder to run it in, so that it runs nothing that the workspace configures. */
  scratch: string;
}

/** How routing asks one harness about itself, and where it puts a choice. */
export interface Probe {
  /** Sends no prompt. */
  observe(place: ProbePlace): Promise<Observation>;
  /** The keys, in files of the workspace, that make a new session there start on this choice. */
  settings(choice: ModelChoice, workspace: string): AnswerEntry[];
}
