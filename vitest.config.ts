import { defineConfig } from "vitest/config";

const MINUTE = 60_000;

/** One project per tier; docs/testing.md describes them. The timeouts only catch a hang. */
function tier(name: string, timeout: number, options: { fileParallelism?: boolean } = {}) {
  return {
    test: {
      name,
      include: [`test/${name}/**/*.test.ts`],
      testTimeout: timeout,
      hookTimeout: timeout,
      ...options,
    },
  };
}

export default defineConfig({
  test: {
    globalSetup: "test/support/tiers-setup.ts",
    projects: [
      tier("unit", 2 * MINUTE),
      tier("nix", 5 * MINUTE),
      tier("modules", 20 * MINUTE),
      tier("host", 20 * MINUTE, { fileParallelism: false }),
    ],
  },
});
