// How a runner in another account takes its commands. The socket says whose it is.
import { once } from "node:events";
import * as z from "zod";
import { refuse } from "../../../roster/finding.ts";
import { quote } from "../../../roster/text.ts";
import * as field from "../../protocol/fields.ts";
import type { Instruction } from "../../runner/commands.ts";
import { controllerActor } from "../../work/context.ts";
import { isAgent } from "../../work/delegation.ts";
import { type Call, operation } from "../operation.ts";

export const runnerOperations = {
  "runner.serve": operation({
    input: z.strictObject({ agent: field.name }),
    async run({ team, actor, emit, signal }: Call<Instruction>, { agent }) {
      if (actor.name !== agent || !isAgent(team.config.roster, agent)) {
        refuse(
          "authority",
          `this socket is for ${quote(actor.name)}, so it takes no runner of ${quote(agent)}`,
        );
      }
      const announce = (type: string): void =>
        void team
          .work(controllerActor, async ({ record }) => record({ type, actor: agent, subject: agent }))
          .catch(() => {});
      const disconnect = team.runners.connect(agent, (instruction) => void emit(instruction));
      announce("runner.connected");
      if (!signal.aborted) await once(signal, "abort");
      disconnect();
      announce("runner.disconnected");
      return null;
    },
  }),

  "runner.reply": operation({
    input: z.strictObject({
      id: z.int(),
      result: z.unknown().optional(),
      error: field.text.max(2000).optional(),
    }),
    async run({ team, actor }, reply) {
      team.runners.receive(actor.name, reply);
      return null;
    },
  }),

  /** One of its sessions may have ended. */
  "runner.hint": operation({
    input: z.strictObject({}),
    async run({ team, actor }) {
      team.runners.hint(actor.name);
      return null;
    },
  }),
};
