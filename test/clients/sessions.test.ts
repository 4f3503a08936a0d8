// What each adapter says of running its harness unattended, against the real client.
import { expect, it } from "vitest";
import { agent, jsonProject } from "../support/rosters.ts";
import { describeClients, dummyKey, type Sandbox, sandbox, shell } from "./support/index.ts";
import { RateLimit } from "./support/mock.ts";
import { scripted } from "./support/script.ts";

const slowly = { interval: 700, timeout: 150_000 };

async function team(harness: string, sessionProvider: string, home = {}) {
  const box = await sandbox();
  const dev = agent({ harness, context: { workingDirectory: box.root } });
  box.write(jsonProject({ dev }, { sessionProvider }));
  box.write(Object.fromEntries(Object.entries(home).map(([path, it]) => [`../home/${path}`, it])));
  await box.roster(["up", "--detach"], { env: { CLAUDE_CODE_MAX_RETRIES: "0" } });
  return box;
}

const screen = async (box: Sandbox) => (await box.run(["roster", "peek", "dev"])).stdout;
const status = async (box: Sandbox) => JSON.parse((await box.roster(["status", "--json"])).stdout).agents[0];
const state = async (box: Sandbox) => (await status(box)).sessions[0]?.state;

/** Types a word once the session takes it, and returns all that the model was then sent. */
async function say(box: Sandbox, word: string) {
  const refusal = async () => {
    const { stderr } = await box.run(["roster", "nudge", "dev", word]);
    return stderr && stderr + (await screen(box));
  };
  await expect.poll(refusal, slowly).toBe("");
  const sent = () => box.mock.requests.find(({ text, tools }) => tools.length > 0 && text.includes(word));
  await expect
    .poll(async () => (sent() ? "sent" : JSON.stringify(await status(box)) + (await screen(box))), slowly)
    .toBe("sent");
  return sent()?.text;
}

async function restart(box: Sandbox) {
  await box.roster(["down"]);
  await box.roster(["up", "--detach"], { env: { CLAUDE_CODE_MAX_RETRIES: "0" } });
}

function limited(): never {
  throw new RateLimit();
}

describeClients("sessions", () => {
  it.each(["claude-code", "codex", "opencode", "pi"])(
    "runs %s headless, in one conversation across a restart",
    async (harness) => {
      const box = await team(harness, "subprocess");
      await say(box, "FIRST");
      await expect.poll(() => screen(box), slowly).toMatch(/Done\..*waiting for a nudge\]$/s);
      await restart(box);
      expect(await say(box, "SECOND")).toContain("FIRST");
      expect((await box.roster(["events", "--type", "session.crashed"])).stdout).toBe("");
    },
  );

  it.each(["claude-code", "codex", "pi"])("takes a rate limit of headless %s for a wait", async (harness) => {
    const box = await team(harness, "subprocess");
    box.mock.model = limited;
    await box.roster(["mail", "send", "dev", "Hello"]);
    await expect.poll(async () => (await status(box)).reason, slowly).not.toBeNull();
    expect(await status(box)).toMatchObject({ state: "limited", reason: expect.stringContaining("429") });
  });

  it("reads Claude Code's terminal: answers no question, waits while it is busy or limited, and resumes", async () => {
    const approved = {
      hasCompletedOnboarding: true,
      customApiKeyResponses: { approved: [dummyKey.slice(-20)] },
    };
    const settings = { permissions: { ask: ["Bash"] } };
    const box = await team("claude-code", "tmux", {
      ".claude.json": approved,
      ".claude/settings.json": settings,
    });
    const nudges = async () =>
      (await box.roster(["events", "--type", "session.nudged"])).stdout.split("\n").filter(Boolean).length;
    // A person at a terminal, which `script` provides, presses keys and detaches.
    const attach = (keys: string) =>
      box.run(
        [
          "bash",
          "-c",
          `(sleep 4; ${keys}; sleep 1; printf '\\002d'; sleep 1) | script -qec 'stty cols 200 rows 50; roster attach dev' /dev/null`,
        ],
        { env: { TERM: "xterm" } },
      );

    await expect.poll(() => state(box), slowly).toBe("asking");
    expect((await box.run(["roster", "nudge", "dev"])).stderr).toContain(
      "answer it with `roster attach dev`",
    );
    expect((await attach("printf '\\033[B'; sleep 1; printf '\\r'")).stdout).toContain("detached");
    await expect.poll(() => state(box), slowly).toBe("idle");

    let finish = () => {};
    const thinking = () => new Promise<void>((resolve) => (finish = resolve)).then(() => "Done.");
    box.mock.model = scripted({ FIRST: [thinking], "work waiting": [shell("touch made")] });
    await say(box, "FIRST");
    await expect.poll(() => screen(box), slowly).toContain("esc to interrupt");
    await box.roster(["mail", "send", "dev", "Hello"]);
    await screen(box);
    expect(await nudges()).toBe(1);
    finish();
    await expect.poll(() => state(box), slowly).toBe("asking");
    expect([await nudges(), Object.keys(box.tree())]).toEqual([2, ["roster.config.json"]]);

    box.mock.model = limited;
    await restart(box);
    await expect.poll(async () => `${await state(box)} ${await screen(box)}`, slowly).toMatch(/^limited/);
    expect(box.mock.requests.findLast(({ tools }) => tools.length > 0)?.text).toContain("FIRST");
  });
});
