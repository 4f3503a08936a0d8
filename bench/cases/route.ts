// Routing must grow linearly, even for one chain through every ticket.
import { join } from "node:path";
import { compare, emptyNode, type Figure, folderWith, repository, roster, type Subject } from "../measure.ts";

function routing(scratch: string, count: number): Subject {
  const tickets = Array.from({ length: count }, (_, at) => ({
    id: `t${at}`,
    difficulty: ["routine", "moderate", "demanding", "critical"][at % 4],
    blocked_by: [at + 1, at + 7].filter((other) => other < count).map((other) => `t${other}`),
    files: [`src/part${at % 50}/file${at}.ts`],
  }));
  const cwd = folderWith(scratch, { "task.json": JSON.stringify({ tickets }) });
  const fixture = (name: string): string[] => [
    `--${name}`,
    join(repository, `test/fixtures/routing/${name}.json`),
  ];
  const now = ["--now", "2026-06-01T12:00:00Z"];
  return roster(
    ["route", ...fixture("host"), ...fixture("profile"), "--task", "task.json", ...now, "--json"],
    { cwd },
  );
}

export default function route(scratch: string): Figure[] {
  const [few, many, most] = [routing(scratch, 10), routing(scratch, 10_000), routing(scratch, 100_000)];
  const thousand = routing(scratch, 1000);
  return [
    { what: "`route`, 10 tickets", baseline: "an empty Node start", ...compare(few, emptyNode, 15) },
    { what: "`route`, 10,000 tickets", baseline: "1,000 tickets", target: 12, ...compare(many, thousand, 5) },
    { what: "`route`, 100,000 tickets", baseline: "10,000 tickets", target: 12, ...compare(most, many, 3) },
  ];
}
