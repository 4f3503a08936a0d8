import { openPostgres } from "../../src/runtime/store/postgres.ts";
import { describePostgres } from "../support/postgres.ts";
import { storeConformance } from "../support/store-conformance.ts";

describePostgres("the PostgreSQL store", (server) => {
  storeConformance(async () => {
    const { url } = await server.database();
    return () => openPostgres({ url: () => url });
  });
});
