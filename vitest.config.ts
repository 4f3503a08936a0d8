import { defineConfig } from "vitest/config";
import { precompileTemplate } from "./scripts/precompile-template.ts";

const MINUTE = 60_000;

const templates = {
  name: "handlebars",
  transform: (source, id) => (id.endsWith(".hbs") ? precompileTemplate(source) : undefined),
};

/** One project per tier; docs/testing.md describes them. The timeouts only catch a hang. */
function tier(name: string, timeout: number, options: { fileParallelism?: boolean } = {}) {
  return {
    plugins: [templates],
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
    // The default leaves a core idle, and these tests mostly wait for other processes.
    maxWorkers: "100%",
    globalSetup: "test/support/tiers-setup.ts",
    projects: [
      tier("unit", 2 * MINUTE),
      tier("nix", 5 * MINUTE),
      tier("modules", 40 * MINUTE),
      tier("host", 20 * MINUTE, { fileParallelism: false }),
      tier("clients", 5 * MINUTE, { fileParallelism: false }),
    ],
  },
});
