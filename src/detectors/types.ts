// What detectors read and what they say. A history holds fingerprints, never what an agent typed or read.

export interface CallObservation {
  kind: "call";
  tool: string;
  /** A fingerprint of the tool and its arguments. */
  call: string;
  /** A fingerprint of the result, or of the error. */
  result: string;
  /** The class of the error, when the call failed. */
  error?: string;
  /** The tool is one that waits or polls. */
  polling?: true;
}

/** The agent ended a turn. */
export interface TurnObservation {
  kind: "turn";
  /** A fingerprint of its last message, when it had one. */
  output?: string;
}

export type Observation = CallObservation | TurnObservation;

export interface Detection {
  /** The agent is warned the first time, and stopped when the same detector speaks again. */
  reason: string;
  /** The observations that show it. */
  evidence?: readonly Observation[];
  /** Stop the agent at once. */
  stop?: boolean;
}

export interface Decision {
  action: "warn" | "stop";
  detector: string;
  reason: string;
  evidence: readonly Observation[];
}
