import { afterAll, beforeAll, beforeEach, describe } from "vitest";
import { noPostgres, type PostgresServer, startPostgres } from "./postgres-server.ts";

/** Tests that share one server, which each finds running. Without PostgreSQL they skip, but fail in CI. */
export function describePostgres(name: string, define: (server: PostgresServer) => void) {
  if (noPostgres && process.env.CI) throw new Error(`The "postgres" tests may not skip in CI: ${noPostgres}`);
  describe(name, () => {
    const server = {} as PostgresServer;
    beforeAll(async () => {
      if (noPostgres) console.warn(`Skipping "${name}": ${noPostgres}`);
      else Object.assign(server, await startPostgres());
    });
    beforeEach(async ({ skip }) => {
      if (noPostgres) skip(noPostgres);
      if (!server.isRunning()) await server.start();
    });
    afterAll(() => server.remove?.());
    define(server);
  });
}
