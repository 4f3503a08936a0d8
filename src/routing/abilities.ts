/** What a person can confirm about a harness, where no probe shows it. Apart from the schema, for `--help`. */
export const abilities = ["subagents", "threads", "switch-model", "model-per-agent"] as const;

export type Ability = (typeof abilities)[number];
