// Apart from the schema, so that `--help` can list them without loading it.
export const tierNames = ["routine", "standard", "high", "review"] as const;

export type TierName = (typeof tierNames)[number];
