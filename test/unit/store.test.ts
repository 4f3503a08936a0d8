import { describe } from "vitest";
import { storeConformance } from "../support/store-conformance.ts";
import { newSqlite } from "../support/stores.ts";

describe("the SQLite store", () => storeConformance(newSqlite));
