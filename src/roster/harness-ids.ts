// Apart from the schema, so that `--help` can list them without loading it.
export const harnessIds = [
  "claude-code",
  "codex",
  "opencode",
  "pi",
  "cursor",
  "antigravity",
  "dsh",
  "zcode",
  "grok-build",
  "hermes",
  "generic",
] as const;

export type HarnessId = (typeof harnessIds)[number];
