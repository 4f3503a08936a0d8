// The controller's end of a runner in another account. The agent may have written whatever comes back.
import * as z from "zod";
import { failure, RosterError } from "../../roster/finding.ts";
import { quote } from "../../roster/text.ts";
import { longestPeek } from "../sessions/provider.ts";
import {
  activities,
  type CommandName,
  type Instruction,
  keySyntax,
  type RunnerCommands,
} from "./commands.ts";
import { longestOutput, longestTimer } from "./execute.ts";

export interface Reply {
  id: number;
  result?: unknown;
  error?: string | undefined;
}

const patienceMs = 90_000;
const exitCode = z.int().min(0).max(255).nullable();

function text(longest: number): z.ZodType<string> {
  return z
    .string()
    .max(longest)
    .transform((it) => it.toWellFormed().replaceAll("\0", ""));
}

const results: { [Name in CommandName]: z.ZodType<Awaited<ReturnType<RunnerCommands[Name]>>> } = {
  prepare: z.object({ headless: z.boolean(), takesKey: z.boolean(), resumes: z.boolean() }),
  start: z.null(),
  stop: z.null(),
  nudge: z.null(),
  list: z
    .array(z.object({ slot: z.int().min(1).max(999), life: z.int().min(1), running: z.boolean(), exitCode }))
    .max(200),
  look: z.object({
    activity: z.enum(activities),
    screen: text(10_000),
    conversation: z.string().regex(keySyntax).nullable(),
  }),
  peek: text(longestPeek),
  execute: z.object({ exitCode, timedOut: z.boolean(), output: text(longestOutput) }),
};

export class Link {
  readonly commands: RunnerCommands;
  private readonly agent: string;
  private readonly send: (instruction: Instruction) => void;
  private readonly pending = new Map<number, (reply: Reply) => void>();
  private isClosed = false;
  private static lastId = 0;

  constructor(agent: string, send: (instruction: Instruction) => void) {
    this.agent = agent;
    this.send = send;
    const names = Object.keys(results) as CommandName[];
    const entries = names.map((name) => [name, (args: object) => this.call(name, args)]);
    this.commands = Object.fromEntries(entries);
  }

  receive(reply: Reply): void {
    this.pending.get(reply.id)?.(reply);
  }

  close(): void {
    this.isClosed = true;
    for (const id of this.pending.keys()) this.fail(id, "went away");
  }

  private fail(id: number, what: string): void {
    this.receive({ id, error: `the runner of ${quote(this.agent)} ${what}` });
  }

  private call(name: CommandName, args: { timeoutMs?: number }): Promise<unknown> {
    const id = ++Link.lastId;
    return new Promise((resolve, reject) => {
      const wait = Math.min(patienceMs + (args.timeoutMs ?? 0), longestTimer);
      const timer = setTimeout(() => this.fail(id, "did not answer in time"), wait);
      this.pending.set(id, ({ result, error }) => {
        const checked = results[name].safeParse(result);
        if (error === undefined && !checked.success)
          return this.fail(id, `gave an answer to ${quote(name)} that makes no sense`);
        clearTimeout(timer);
        this.pending.delete(id);
        if (error === undefined) resolve(checked.data);
        else reject(new RosterError([failure("runner", error)]));
      });
      if (this.isClosed) this.fail(id, "went away");
      else this.send({ id, name, args });
    });
  }
}
