import { outcomes, statuses } from "../runtime/store/task.ts";
import { asFlag, type Command, type Flag, from, jsonFlag } from "./command.ts";

const asking = [asFlag, jsonFlag];

const task = (): Promise<typeof import("./commands/task.ts")> => import("./commands/task.ts");
const beads = (): Promise<typeof import("./commands/beads.ts")> => import("./commands/beads.ts");
const mail = (): Promise<typeof import("./commands/mail.ts")> => import("./commands/mail.ts");

const priorityFlag: Flag = { flags: "--priority <0-4>", description: "0 is the most urgent; by default, 2" };
const claimFlag: Flag = { flags: "--claim <number>", description: "refuse unless this claim still stands" };
const keyFlag: Flag = { flags: "--key <text>", description: "take effect once, however often it is run" };
const aboutFlag: Flag = { flags: "--task <id>", description: "the task that it is about" };

const details: Flag[] = [
  { flags: "--description <text>", description: "the details; - reads them from stdin" },
  priorityFlag,
  { flags: "--assignee <member>", description: "a name or a delegation key" },
  { flags: "--parent <id>", description: "the task that it is part of" },
  { flags: "--needs <id>", description: "a task that must close first", repeatable: true },
  { flags: "--tracks <id>", description: "for a convoy, one of its tasks", repeatable: true },
  { flags: "--label <label>", description: "add a label", repeatable: true },
  { flags: "--meta <key=value>", description: "set metadata; an empty value removes it", repeatable: true },
];

const filters: Flag[] = [
  { flags: "--assignee <member>", description: "only this member's" },
  { flags: "--label <label>", description: "only with this label", repeatable: true },
  { flags: "--parent <id>", description: "only this task's children" },
  { flags: "--type <type>", description: "by default, work: no convoys or molecules" },
  { flags: "--limit <n>", description: "by default, 100; with --json, all" },
];

const taskCommand: Command = {
  usage: "task",
  summary: "create, find, claim and close tasks",
  example: "roster task list",
  subcommands: [
    {
      usage: "create <title>",
      summary: "add a task",
      example: 'roster task create "Fix the login form" --assignee dev --priority 1',
      flags: [...details, { flags: "--type <type>", description: "by default, task" }, ...asking],
      load: from(task, "create"),
    },
    {
      usage: "list",
      summary: "list tasks, oldest first",
      example: "roster task list --assignee dev --status all",
      flags: [
        {
          flags: "--status <status>",
          description: "by default, all but closed",
          choices: [...statuses, "all"],
        },
        { flags: "--blocked", description: "only those that wait for another" },
        ...filters,
        ...asking,
      ],
      load: from(task, "list"),
    },
    {
      usage: "ready",
      summary: "list the open tasks that nothing blocks, most urgent first",
      example: "roster task ready --limit 10",
      flags: [...filters, ...asking],
      load: from(task, "ready"),
    },
    {
      usage: "show <id>",
      summary: "show one task",
      example: "roster task show t-4k2x9ab",
      flags: asking,
      load: from(task, "show"),
    },
    {
      usage: "update <id>",
      summary: "change the given fields; an empty --assignee or --parent clears it",
      example: "roster task update t-4k2x9ab --priority 0 --label urgent",
      flags: [
        { flags: "--title <text>", description: "a new title" },
        ...details,
        { flags: "--remove-label <label>", description: "take a label off", repeatable: true },
        { flags: "--remove-dependency <id>", description: "take an edge out", repeatable: true },
        ...asking,
      ],
      load: from(task, "update"),
    },
    {
      usage: "claim [id]",
      summary: "take a task, by default your most urgent ready one; exit 1 if there is none",
      example: "roster task claim --as dev",
      flags: [
        { flags: "--unassigned", description: "if you have none, take one that is assigned to nobody" },
        { flags: "--lease <seconds>", description: "by default, 1800; claim it again to renew" },
        ...asking,
      ],
      load: from(task, "claim"),
    },
    {
      usage: "release <id>",
      summary: "give up a claim",
      example: "roster task release t-4k2x9ab --as dev",
      flags: [claimFlag, ...asking],
      load: from(task, "release"),
    },
    {
      usage: "close <id>",
      summary: "finish a task",
      example: 'roster task close t-4k2x9ab --reason "Merged" --as dev',
      flags: [
        { flags: "--outcome <outcome>", description: "by default, done", choices: outcomes },
        { flags: "--reason <text>", description: "the result, for its sender; - reads it from stdin" },
        claimFlag,
        ...asking,
      ],
      load: from(task, "close"),
    },
    {
      usage: "reopen <id>",
      summary: "open a closed task again",
      example: "roster task reopen t-4k2x9ab",
      flags: asking,
      load: from(task, "reopen"),
    },
    {
      usage: "import <file>",
      summary: "add or replace tasks from Beads' JSONL, all or nothing; - reads stdin",
      example: "roster task import .beads/issues.jsonl",
      flags: [
        { flags: "--drop-dangling", description: "leave out an edge to a task that is nowhere" },
        jsonFlag,
      ],
      load: from(beads, "importTasks"),
    },
    {
      usage: "export",
      summary: "print every task as Beads' JSONL",
      example: "roster task export > issues.jsonl",
      flags: [{ flags: "--all", description: "mail too" }],
      load: from(beads, "exportTasks"),
    },
  ],
};

function onMail(name: "read" | "peek" | "archive", summary: string): Command {
  return {
    usage: `${name} <id>`,
    summary,
    example: `roster mail ${name} t-4k2x9ab`,
    flags: asking,
    load: from(mail, name),
  };
}

const mailCommand: Command = {
  usage: "mail",
  summary: "send and read the team's mail",
  example: "roster mail inbox",
  subcommands: [
    {
      usage: "inbox",
      summary: "list your unread mail",
      example: "roster mail inbox",
      flags: [{ flags: "--all", description: "also what has been read, and not archived" }, ...asking],
      load: from(mail, "inbox"),
    },
    {
      usage: "send <to> <body>",
      summary: "write to any member; a body of - comes from stdin",
      example: 'roster mail send dev "The staging database is back"',
      flags: [{ flags: "--subject <text>", description: "by default, the first line" }, aboutFlag, ...asking],
      load: from(mail, "send"),
    },
    onMail("read", "show a mail, and mark it read"),
    onMail("peek", "show a mail, and leave it unread"),
    {
      usage: "reply <id> <body>",
      summary: "answer a mail; that settles an escalation",
      example: 'roster mail reply t-4k2x9ab "Yes, drop the old column"',
      flags: asking,
      load: from(mail, "reply"),
    },
    onMail("archive", "put a mail away"),
  ],
};

export const workCommands: readonly Command[] = [
  {
    usage: "sling <target> <work>",
    summary: "hand work to a member of the team",
    details:
      "The target is a name or a delegation key. The work is a text, the id of a task or a convoy, or a formula.",
    example: 'roster sling lead "Add a dark theme"',
    flags: [
      priorityFlag,
      { flags: "--formula", description: "the work is a formula, whose steps the target hands out" },
      { flags: "--var <name=value>", description: "set a variable of the formula", repeatable: true },
      { flags: "--on <id>", description: "the task that the formula is to get done" },
      { flags: "--no-convoy", description: "group it in none, and hear nothing of its end" },
      keyFlag,
      { flags: "--dry-run", description: "change nothing, and show what would happen" },
      ...asking,
    ],
    load: () => import("./commands/sling.ts"),
  },
  {
    usage: "escalate <message>",
    summary: "ask the next in an agent's escalation chain",
    example: 'roster escalate "May I drop the old column?" --as dev',
    flags: [
      aboutFlag,
      { flags: "--forward <id>", description: "pass on this mail, with its history" },
      keyFlag,
      ...asking,
    ],
    load: from(mail, "escalate"),
  },
  taskCommand,
  mailCommand,
  {
    usage: "events",
    summary: "print the log of what has happened",
    example: "roster events --type 'task.*' --follow",
    flags: [
      { flags: "--type <type>", description: "only this type, or a family such as mail.*", repeatable: true },
      { flags: "--actor <member>", description: "only what this member did" },
      { flags: "--subject <id>", description: "only about this task or agent" },
      { flags: "--since <when>", description: "a time, or an age such as 90s, 15m, 2h or 7d" },
      { flags: "--after <seq>", description: "only beyond this point of the log" },
      { flags: "-f, --follow", description: "then wait for more" },
      asFlag,
      { flags: "--json", description: "print one JSON object a line" },
    ],
    load: () => import("./commands/events.ts"),
  },
];
