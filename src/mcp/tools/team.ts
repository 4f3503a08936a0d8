// Tasks, mail, sling and escalate. Each tool is one operation of the controller, which decides what the agent may do.
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { type TeamToolName, teamToolNames, teamToolOperations } from "../../extensions/team-tools.ts";
import { refuse } from "../../roster/finding.ts";
import { operations, type TeamApi, type TeamClient } from "../../runtime/controller/operations/index.ts";
import { Client, reach, type Sender } from "../../runtime/protocol/client.ts";
import type { Tool } from "../tool.ts";
import { mailSchema, slungSchema, taskSchema } from "./team-results.ts";

interface Facts extends Pick<Tool, "description" | "readOnly"> {
  /** An object, or the one key of an object and its value. */
  gives: z.ZodObject | [key: string, value: z.ZodType];
  defaults?: object;
}

const [task, mail]: [Facts["gives"], Facts["gives"]] = [
  ["task", taskSchema],
  ["mail", mailSchema],
];

/** A whole backlog would fill the agent's context. */
const mostListed = 50;

const facts: Record<TeamToolName, Facts> = {
  task_claim: {
    description:
      "Takes your next task, or gives back the one that you hold. Call it before you work. `task` is null when there is nothing to do.",
    gives: ["task", taskSchema.nullable()],
  },
  task_close: {
    description: "Finishes a task. Put the result in `reason`, which is all that its sender hears.",
    gives: task,
  },
  task_release: { description: "Gives up your claim on a task, which is then ready again.", gives: task },
  task_create: {
    description: "Records work for later, or a part of a larger task. To hand work over, use sling.",
    gives: task,
  },
  task_update: { description: "Changes the given fields of a task that you hold or made.", gives: task },
  task_show: { description: "Reads one task.", gives: task, readOnly: true },
  task_list: {
    description: `Lists the team's tasks, oldest first: ${mostListed} at most, unless you give a \`limit\`.`,
    gives: ["tasks", z.array(taskSchema)],
    defaults: { limit: mostListed },
    readOnly: true,
  },
  mail_inbox: {
    description: "Gives your unread mail in full, and leaves it unread.",
    gives: ["inbox", z.array(mailSchema)],
    readOnly: true,
  },
  mail_read: {
    description: "Gives one mail and marks it read, which takes it out of your inbox.",
    gives: mail,
  },
  mail_send: { description: "Writes to any member of the team. It gives them no work.", gives: mail },
  mail_reply: { description: "Answers a mail and marks it read. That settles an escalation.", gives: mail },
  sling: {
    description:
      "Hands work to a colleague of your delegation map. It returns at once, and the result comes to you as mail.",
    gives: slungSchema,
  },
  escalate: {
    description:
      "Asks the next in your escalation chain for a decision that is not yours to take. The answer comes as mail.",
    gives: mail,
  },
};

const [restartMs, retryMs] = [15_000, 200];

/** A connection for each call, so that none is lost with a controller. One that is restarting is waited for. */
async function connect(socket: string, sender: Sender): Promise<TeamClient> {
  for (const deadline = Date.now() + restartMs; Date.now() < deadline; await sleep(retryMs)) {
    const reached = await reach(socket);
    if (reached !== undefined) return new Client<TeamApi>(reached, sender);
  }
  return refuse("connection", "the team's controller is not running, so nothing was done; try again later");
}

export function teamTools(socket: string, sender: Sender): Tool[] {
  return teamToolNames.map((name) => {
    const { gives, defaults, ...listed } = facts[name];
    const op = teamToolOperations[name];
    return {
      name,
      ...listed,
      input: operations[op].input,
      output: Array.isArray(gives) ? z.object({ [gives[0]]: gives[1] }) : gives,
      async handler(input: object): Promise<unknown> {
        const team = await connect(socket, sender);
        const result = await team.call(op, { ...defaults, ...input }).finally(() => team.close());
        return Array.isArray(gives) ? { [gives[0]]: result } : result;
      },
    };
  });
}
