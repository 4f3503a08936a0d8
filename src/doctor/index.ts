// The doctor's checks, in the order of its report. Each passes over a situation that it has nothing to say about.
import type { Check } from "./check.ts";
import { outputs } from "./outputs.ts";
import { programs } from "./programs.ts";
import { deployment, prompts } from "./prompts.ts";
import { runtime } from "./runtime.ts";
import { secrets } from "./secrets.ts";

export const checks: readonly Check[] = [programs, outputs, secrets, prompts, deployment, runtime];
