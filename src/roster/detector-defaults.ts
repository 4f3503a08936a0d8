/** The thresholds of `detectors`. Apart from the schema, as a hook must start without zod. */
export const detectorDefaults = {
  repeatedCall: 4,
  repeatedFailure: 3,
  cycle: 3,
  failedRepair: 4,
  repeatedOutput: 3,
  idleTurns: 4,
  polling: 20,
};

export const builtInPollingTools = ["BashOutput", "TaskOutput", "Bash(sleep:*)", "wait_agent", "write_stdin"];

export const highestThreshold = 50;
