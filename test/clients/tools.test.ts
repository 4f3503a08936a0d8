// Config-defined tools, called by the real clients.
import { expect, it } from "vitest";
import { toolLog } from "../support/mcp.ts";
import { agent } from "../support/rosters.ts";
import { call, describeClients, oneShot, sandbox, spawn } from "./support/index.ts";

const agents = {
  lead: agent({ grants: ["greet", "deploy"], delegation: { review: "qa", escalation: "owner" } }),
  qa: agent({ grants: ["inspect"] }),
};

/** Its server is slow to start, as on a busy machine. */
const files = {
  "roster.config.ts": `import { defineTool } from "agent-roster";
import * as z from "zod";
if (process.argv.includes("mcp")) await new Promise((done) => setTimeout(done, 3000));
const tool = (name, more) =>
  defineTool({ name, description: name, input: z.object({}), handler: (_, { agent }) => name + " ran for " + agent, ...more });
export default {
  mediator: "owner", harnesses: ["claude-code"], agents: ${JSON.stringify(agents)},
  extensions: [tool("greet", { readOnly: true }), tool("inspect"), tool("deploy", { ask: true })],
};`,
};

const [greet, inspect] = [call("mcp__roster-lead__greet"), call("mcp__roster-qa__inspect")];
const allowed = "--allowedTools=Agent,mcp__roster-lead,mcp__roster-qa";
const refused = expect.stringContaining("No such tool");
const ran = (home: string) =>
  toolLog(home).flatMap((it) => (it.event === "allowed" ? `${it.agent} ${it.tool}` : []));

describeClients("config-defined tools", () => {
  it("a launched Claude Code calls a granted tool, and is refused the others and one that needs a person", async () => {
    const box = await sandbox({ files });
    await box.roster(["gen"]);
    const script = {
      FIRST: [
        greet,
        call("mcp__roster-lead__inspect"),
        inspect,
        call("mcp__roster-lead__deploy"),
        spawn("qa", "CHILD"),
      ],
      CHILD: [greet],
    };
    const run = await box.roster(["launch", "lead", "--", "-p", "FIRST", allowed], { script });
    expect(run.results("FIRST").slice(0, 4)).toEqual([
      "greet ran for lead",
      refused,
      refused,
      expect.stringContaining("a person must approve this call, and none could be asked"),
    ]);
    expect(run.results("CHILD")).toEqual([refused]);
    expect(ran(box.home)).toEqual(["lead greet"]);
  });

  it("Claude Code puts the question to its user, whose yes lets the call through", async () => {
    // This hook stands in for the person at the dialog.
    const answer = { hookEventName: "Elicitation", action: "accept", content: { approve: true } };
    const command = `cat >question; echo '${JSON.stringify({ hookSpecificOutput: answer })}'`;
    const hooks = { Elicitation: [{ hooks: [{ type: "command", command }] }] };
    const box = await sandbox({ files, home: { ".claude/settings.json": { hooks } } });
    const script = { FIRST: [call("mcp__roster-lead__deploy")] };
    const run = await box.roster(["launch", "lead", "--", "-p", "FIRST", allowed], { script });
    expect(run.results("FIRST")).toEqual(["deploy ran for lead"]);
    expect(box.read("question")).toContain("The agent lead wants to call deploy");
  });

  it("in a project, each subagent of Claude Code has its own grants and no other's", async () => {
    const box = await sandbox({ files });
    await box.roster(["trust"]);
    await box.roster(["gen"]);
    const script = { FIRST: [spawn("qa", "CHILD")], CHILD: [inspect, greet] };
    const run = await box.ask("claude-code", "FIRST", { script, args: [allowed] });
    expect(run.results("CHILD")).toEqual(["inspect ran for qa", refused]);
    expect(ran(box.home)).toEqual(["qa inspect"]);
  });

  it.each(["codex", "opencode", "pi"] as const)("a launched %s calls a granted tool", async (client) => {
    const box = await sandbox({ files });
    // Codex's default model reaches a server's tools through a script.
    const step =
      client === "codex" ? call(/exec$/, "text(await tools.mcp__roster_lead__greet({}))") : call(/greet$/);
    const args = ["launch", "lead", "--harness", client, "--", ...oneShot[client].slice(1), "FIRST"];
    const run = await box.roster(args, { script: { FIRST: [step] } });
    expect(run.results("FIRST")).toEqual([expect.stringContaining("greet ran for lead")]);
  });
});
