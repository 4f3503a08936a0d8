import { onTestFinished, vi } from "vitest";

/** Gives calls in this process the home of a `project()` until the test ends, and returns their options. */
export function useHome(team: { root: string; env: Record<string, string> }) {
  for (const [name, value] of Object.entries(team.env)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  return { directory: team.root };
}
