import type { TeamApi } from "../../runtime/controller/operations/index.ts";
import type { Outcome, Task } from "../../runtime/store/task.ts";
import type { ExitCode } from "../command.ts";
import { table } from "../table.ts";
import { pairs, report, type TeamOptions, textOrStdin, wholeNumber } from "../team-client.ts";
import { note } from "../terminal.ts";

interface Options extends TeamOptions {
  title?: string;
  description?: string;
  priority?: string;
  type?: string;
  assignee?: string;
  parent?: string;
  needs?: string[];
  tracks?: string[];
  label?: string[];
  meta?: string[];
  removeLabel?: string[];
  removeDependency?: string[];
  status?: Task["status"] | "all";
  blocked?: boolean;
  limit?: string;
  unassigned?: boolean;
  lease?: string;
  claim?: string;
  outcome?: Outcome;
  reason?: string;
}

const linesOnScreen = 100;

function state({ status, outcome }: Task): string {
  return outcome ?? status;
}

function row(task: Task): string[] {
  return [task.id, `P${task.priority}`, state(task), task.assignee ?? "-", task.title];
}

function oneLine(task: Task): string[] {
  return table([row(task)]);
}

function inFull(task: Task): string[] {
  const { claim, description, closeReason } = task;
  const facts = [
    ["created", `${task.createdAt} by ${task.createdBy}`],
    ["type", task.type === "task" ? "" : task.type],
    ["claim", claim?.leaseEnds ? `number ${claim.number}, until ${claim.leaseEnds}` : ""],
    ["parent", task.parent ?? ""],
    ...task.dependencies.map(({ type, on }) => [type === "blocks" ? "needs" : type, on]),
    ["labels", task.labels.join(", ")],
    ...Object.entries(task.metadata),
    ["closed", task.closedAt ?? ""],
  ];
  const texts = [description, closeReason].flatMap((text) => (text ? ["", text] : []));
  return [
    ...oneLine(task),
    ...table(facts.filter(([, value]) => value).map((fact) => ["", ...fact])),
    ...texts,
  ];
}

function details(options: Options): Omit<TeamApi["task.create"]["args"], "title"> {
  return {
    description: textOrStdin(options.description),
    priority: wholeNumber("--priority", options.priority, 0, 4),
    labels: options.label,
    metadata: pairs("--meta", options.meta),
    needs: options.needs,
    tracks: options.tracks,
  };
}

export function create(options: Options, [title]: [string]): Promise<ExitCode> {
  const { type, assignee, parent } = options;
  return report(options, "task.create", { title, ...details(options), type, assignee, parent }, oneLine);
}

export function update(options: Options, [id]: [string]): Promise<ExitCode> {
  const { title, removeLabel: removeLabels, removeDependency: removeDependencies } = options;
  const [assignee, parent] = [options.assignee, options.parent].map((given) => (given === "" ? null : given));
  const edit = { id, title, ...details(options), assignee, parent, removeLabels, removeDependencies };
  return report(options, "task.update", edit, oneLine);
}

function find(options: Options, ready: boolean): Promise<ExitCode> {
  const { status, type, assignee, parent, label: labels, blocked } = options;
  const limit = wholeNumber("--limit", options.limit, 1) ?? (options.json ? undefined : linesOnScreen);
  return report(
    options,
    "task.list",
    { status, type, assignee, parent, labels, blocked, ready, limit },
    (tasks) => {
      if (tasks.length === 0) note("no task matches");
      if (tasks.length === limit && options.limit === undefined)
        note(`the first ${limit}; --limit shows more`);
      return table(tasks.map(row));
    },
  );
}

export function list(options: Options): Promise<ExitCode> {
  return find(options, false);
}

export function ready(options: Options): Promise<ExitCode> {
  return find(options, true);
}

export function show(options: Options, [id]: [string]): Promise<ExitCode> {
  return report(options, "task.show", { id }, inFull);
}

export function claim(options: Options, [id]: [string | undefined]): Promise<ExitCode> {
  const { unassigned } = options;
  const request = { id, unassigned, leaseSeconds: wholeNumber("--lease", options.lease, 1) };
  return report(options, "task.claim", request, (task) => {
    const hint = "--unassigned takes one that is nobody's, and an operator claims for an agent with --as";
    if (task === null) note(unassigned ? "no task is ready" : `no task of yours is ready; ${hint}`);
    return task === null ? [] : inFull(task);
  });
}

export function release(options: Options, [id]: [string]): Promise<ExitCode> {
  return report(options, "task.release", { id, claim: wholeNumber("--claim", options.claim, 1) }, oneLine);
}

export function close(options: Options, [id]: [string]): Promise<ExitCode> {
  const closing = { outcome: options.outcome, reason: textOrStdin(options.reason) };
  return report(
    options,
    "task.close",
    { id, ...closing, claim: wholeNumber("--claim", options.claim, 1) },
    oneLine,
  );
}

export function reopen(options: Options, [id]: [string]): Promise<ExitCode> {
  return report(options, "task.reopen", { id }, oneLine);
}
