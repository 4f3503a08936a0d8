import { expect, test } from "vitest";
import { upload } from "../../src/cli/team-client.ts";
import { operations } from "../../src/runtime/controller/operations/index.ts";
import { runningTeam } from "../support/team.ts";

const at = "2026-03-01T09:30:00.123456-08:00";
const common = { priority: 1, issue_type: "bug", created_by: "dev", created_at: at, updated_at: at };
const edge = (issue_id, depends_on_id, type) => ({ issue_id, depends_on_id, type, created_at: at });

const beads = [
  {
    ...common,
    _type: "issue",
    id: "bd-1.1",
    title: "Child, named before its parent",
    status: "in_progress",
    assignee: "somebody",
    dependencies: [edge("bd-1.1", "bd-2", "blocks"), edge("bd-1.1", "bd-1", "parent-child")],
  },
  {
    ...common,
    id: "bd-1",
    title: "親 🌳",
    description: "two\nlines",
    status: "deferred",
    labels: ["a"],
    metadata: { n: 1, deep: { x: [true] }, text: "1" },
    comments: [{ text: "kept" }],
    comment_count: 1,
  },
  { ...common, id: "bd-2", title: "Open", status: "open" },
  { ...common, id: "bd-3", title: "Closed", status: "closed", closed_at: at, close_reason: "Fixed" },
];

const jsonl = (values) => values.map((value) => `${JSON.stringify(value)}\n`).join("");

async function store() {
  const running = await runningTeam();
  const { operator } = running;
  return {
    ...running,
    async load(text: string, args = {}) {
      await upload(operator, text);
      return operator.call("task.import", args);
    },
    async dump(args = {}) {
      let text = "";
      await operator.call("task.export", args, (part) => {
        text += part;
      });
      return text
        .split("\n")
        .filter(Boolean)
        .map((line) => JSON.parse(line));
    },
  };
}

test("an import keeps the graph, and an export gives back all that the file said", async () => {
  const { load, dump, operator } = await store();
  const result = await load(jsonl([...beads, { _type: "memory", key: "k", value: "v" }]));
  expect(result).toMatchObject({ created: 4, updated: 0, skipped: 1, strangers: ["somebody"] });
  expect((await operator.call("task.list", { ready: true })).map(({ id }) => id)).toEqual(["bd-1", "bd-2"]);
  expect(await operator.call("task.show", { id: "bd-1.1" })).toMatchObject({
    parent: "bd-1",
    status: "open",
  });
  expect(await dump()).toEqual(beads);
});

test("our own tasks survive the trip, and mail goes only on request", async () => {
  const [from, to] = [await store(), await store()];
  const { id } = await from.operator.call("sling", { target: "dev", work: "x" });
  await from.operator.call("task.create", { title: "y", needs: [id], metadata: { k: "v" } });
  await from.operator.call("task.close", { id, outcome: "failed", reason: "no" });
  await from.operator.call("mail.send", { to: "dev", body: "hello" });
  expect(await from.dump()).toHaveLength(3);
  await to.load(jsonl(await from.dump({ all: true })));
  expect(await to.operator.call("task.list", { status: "all" })).toMatchObject(
    await from.operator.call("task.list", { status: "all" }),
  );
  expect(await (await to.as("dev")).call("mail.inbox", {})).toMatchObject([{ from: "owner", body: "hello" }]);
});

test("a second import replaces by id, but never what has changed here since", async () => {
  const { load, operator } = await store();
  await load(jsonl(beads));
  await operator.call("task.update", { id: "bd-2", title: "Edited here" });
  const again = [beads[2], { ...beads[3], title: "Edited there" }, { title: "Only a title" }];
  expect(await load(jsonl(again))).toMatchObject({ created: 1, updated: 1, kept: ["bd-2"] });
  const tasks = await operator.call("task.list", { status: "all" });
  expect(tasks.slice(2).map(({ title }) => title)).toEqual(["Edited here", "Edited there", "Only a title"]);
});

test("a bad file changes nothing, and each bad line is named", async () => {
  const { load, dump } = await store();
  const bad = `${jsonl([beads[2], { id: "x" }, beads[2]])}{oops\n`;
  await expect(load(bad)).rejects.toThrow(
    /line 2: title.*\nline 3: `bd-2` is on line 1 too\nline 4: is not valid JSON/,
  );
  await expect(load(JSON.stringify(beads, null, 2))).rejects.toThrow("this is a JSON array");
  await expect(load(jsonl([{ title: "x", closed_at: "May" }]))).rejects.toThrow(
    "closed_at: is not a time such as",
  );
  const needing = (id, on) => ({ id, title: id, dependencies: [edge(id, on, "blocks")] });
  await expect(load(jsonl([needing("a", "b"), needing("b", "a")]))).rejects.toThrow("cycle");
  await expect(load(jsonl([needing("a", "gone")]))).rejects.toThrow("`a` refers to `gone`, which is no task");
  expect(await dump()).toEqual([]);
  expect(await load(jsonl([needing("a", "gone")]), { dropDangling: true })).toMatchObject({
    droppedEdges: 1,
  });
});

test("a file larger than a request arrives whole", async () => {
  const { load, dump } = await store();
  const many = Array.from({ length: 600 }, (_, n) => ({
    id: `n-${n}`,
    title: "x",
    description: "🌳".repeat(601),
  }));
  await load(jsonl(many));
  expect(await dump()).toMatchObject(many);
});

test("a task that an import closes ends its convoy, and odd mail stops no inbox", async () => {
  const { load, as } = await store();
  const lead = await as("lead");
  const { id } = await lead.call("sling", { target: "dev", work: "x" });
  const odd = { title: "Odd", issue_type: "message", assignee: "lead", labels: ["escalation"] };
  await load(
    jsonl([
      { id, title: "x", status: "closed" },
      ...["see above", { a: 1 }, [null]].map((history) => ({ ...odd, metadata: { history } })),
    ]),
  );
  expect((await lead.call("mail.inbox", {})).map(({ subject }) => subject)).toEqual([
    "Odd",
    "Odd",
    "Odd",
    "done: x",
  ]);
});

test("an import leaves a held task as it is", async () => {
  const { load, as } = await store();
  await load(jsonl([{ id: "a", title: "Held", assignee: "dev" }]));
  await (await as("dev")).call("task.claim", {});
  expect(await load(jsonl([{ id: "a", title: "Taken away" }]))).toMatchObject({ updated: 0, kept: ["a"] });
});

test("an export goes on when the last task of a page is deleted meanwhile, as a wisp's may be", async () => {
  const { load, team } = await store();
  await load(jsonl(Array.from({ length: 501 }, (_, at) => ({ id: `b-${at + 1}`, title: "x" }))));
  let text = "";
  const emit = (part) => {
    text += part;
    return team.store.write(({ tasks }) => tasks.purge(["b-500"]));
  };
  await operations["task.export"].run({ team, emit, signal: new AbortController().signal }, { all: false });
  expect(text.trimEnd().split("\n")).toHaveLength(501);
});
