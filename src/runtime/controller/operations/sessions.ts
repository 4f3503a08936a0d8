import * as z from "zod";
import { refuse } from "../../../roster/finding.ts";
import { agentNamed } from "../../../roster/lookup.ts";
import { accountName } from "../../../roster/team.ts";
import { memberName, quote } from "../../../roster/text.ts";
import { resume, suspend } from "../../patrol/changes.ts";
import { type SessionRecord, type Standing, standings, suspensions } from "../../patrol/standing.ts";
import * as field from "../../protocol/fields.ts";
import { nudgeText } from "../../runner/commands.ts";
import { providerName, slotName } from "../../sessions/names.ts";
import { isAgent } from "../../work/delegation.ts";
import { type Call, operation } from "../operation.ts";
import { look, type } from "../services/supervisor/actions.ts";
import type { Keeper } from "../services/supervisor/keeper.ts";

const target = field.name.describe("An agent, or a member of its pool such as `dev-2`.");

/** The agent that a name stands for, if the actor may act on its sessions. */
function ownerOf({ team, actor }: Call, mention: string): string {
  const { roster } = team.config;
  const name = memberName(mention).replace(/#\d+$/, "");
  const inPool = name.replace(/-\d+$/, "");
  const agent = !isAgent(roster, name) && isAgent(roster, inPool) ? inPool : name;
  agentNamed(roster, agent);
  if (!actor.operator && actor.name !== agent) {
    refuse(
      "authority",
      `only an operator may do that to ${quote(agent)}, and ${quote(actor.name)} is an agent`,
    );
  }
  return agent;
}

function sessionIn({ agent, sessions }: Standing, mention: string): SessionRecord | undefined {
  const name = memberName(mention);
  const named = sessions.find(({ id, slot }) => [id, slotName({ agent, slot })].includes(name));
  return named ?? (name === agent ? sessions[0] : undefined);
}

async function refuseAbsent({ team }: Call, { agent, host }: Keeper, mention: string): Promise<never> {
  const { all, isSuspended } = await team.store.read(async ({ records }) => ({
    all: [...(await records.all(standings)).values()].filter((it) => it.agent === agent),
    isSuspended: (await records.get(suspensions, agent)) !== undefined,
  }));
  const here = all.find((it) => it.host === host);
  const there = all.find((it) => it.host !== host && sessionIn(it, mention));
  const causes = [
    team.config.roster.agents[agent]?.harness === undefined && "it has no `harness`",
    isSuspended && `it is suspended; run \`roster resume ${agent}\``,
    there && `it runs on ${quote(there.host ?? "")}; ask the controller there`,
    !team.runners.has(agent) && "this controller has no runner for it",
    here?.unknown ?? here?.unavailable,
    here?.hold && `${here.hold.reason}; run \`roster resume ${agent}\` to try again now`,
  ];
  const cause =
    causes.find(Boolean) ??
    (memberName(mention) === agent ? `\`roster nudge ${agent}\` starts one` : "see `roster status`");
  return refuse("session", `${quote(memberName(mention))} has no session here: ${cause}`);
}

async function located(call: Call, mention: string): Promise<{ keeper: Keeper; session: SessionRecord }> {
  const keeper = call.team.supervisor.keeperOf(ownerOf(call, mention));
  const session = sessionIn(await keeper.standing(), mention) ?? (await refuseAbsent(call, keeper, mention));
  return { keeper, session };
}

export const sessionOperations = {
  "session.peek": operation({
    input: z.strictObject({ target, lines: z.int().min(0).optional() }),
    async run(call, { target, lines = 50 }) {
      const { keeper, session } = await located(call, target);
      const text = (await keeper.runner.peek(session)).split("\n").slice(-lines).join("\n");
      return { session: session.id, text };
    },
  }),

  /** Says where it is, and no more: a command that came from a runner would be the agent's, and run as the operator. */
  "session.locate": operation({
    input: z.strictObject({ target }),
    async run(call, { target }) {
      const {
        keeper: { agent },
        session,
      } = await located(call, target);
      const { runners, config, stateFolder } = call.team;
      const account = accountName(agent, agentNamed(config.roster, agent));
      const place = runners.isRemote ? { account } : { stateFolder };
      return { agent, session: session.id, name: providerName({ ...session, agent }), ...place };
    },
  }),

  "session.nudge": operation({
    input: z.strictObject({
      target,
      text: field.title.regex(/^\P{Cc}*$/u, "is more than one plain line; send it as mail").optional(),
    }),
    async run(call, { target, text }) {
      const { supervisor } = call.team;
      const keeper = supervisor.keeperOf(ownerOf(call, target));
      // A harness takes what is typed for its user's word.
      if (text !== undefined && !call.actor.operator)
        refuse("authority", "only an operator may type into a session; send mail, or nudge it with no text");
      const woken = memberName(target) === keeper.agent && (await keeper.standing()).sessions.length === 0;
      [keeper.woken, keeper.notBefore] = [woken, 0];
      await supervisor.tend(keeper);
      keeper.woken = false;
      const { session } = await located(call, target);
      if (woken && text === undefined) return { session: session.id, woken };
      await keeper.inTurn(async () => {
        const { activity } = await look(keeper, await keeper.standing(), session);
        if (activity === "asking")
          refuse(
            "session",
            `${quote(target)} is asking a question; answer it with \`roster attach ${target}\``,
          );
        if (activity === "starting")
          refuse("session", `${quote(target)} is still starting; try again, or send it mail`);
        await type(keeper, session, text ?? nudgeText);
      });
      return { session: session.id, woken };
    },
  }),

  "session.suspend": operation({
    input: z.strictObject({ agent: field.name, reason: field.title.optional() }),
    async run(call, { agent: mention, reason = null }) {
      const { team, actor } = call;
      agentNamed(team.config.roster, mention);
      const agent = ownerOf(call, mention);
      const changed = await team.work(actor, (work) => suspend(work, agent, reason));
      await team.supervisor.tend(team.supervisor.keeperOf(agent));
      return { agent, changed };
    },
  }),

  "session.resume": operation({
    input: z.strictObject({ agent: field.name }),
    operatorOnly: true,
    async run({ team, actor }, { agent: mention }) {
      agentNamed(team.config.roster, mention);
      const agent = memberName(mention);
      const changed = await team.work(actor, (work) => resume(work, agent));
      const keeper = team.supervisor.keeperOf(agent);
      keeper.notBefore = 0;
      await team.supervisor.tend(keeper);
      return { agent, changed };
    },
  }),
};
