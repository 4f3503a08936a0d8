import { copyFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { execaNode } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { project, temporaryFolder } from "../support/cli.ts";
import { describePostgres } from "../support/postgres.ts";
import { jsonProject } from "../support/rosters.ts";
import { trio } from "../support/team.ts";
import { repository } from "../support/tiers.ts";

describePostgres("a team that outgrows SQLite", (server) => {
  test("is told to restart, is warned of the work left behind, and moves it with one command", async () => {
    const { settings } = await server.database();
    const state = temporaryFolder();
    const team = project(jsonProject(trio));
    const env = { ROSTER_STATE_DIR: state };
    const run = (line: string) => team.run([...line.split(" "), "--trust"], { env });
    onTestFinished(async () => void (await run("down")));

    await run("up --detach");
    await run("task create Old");
    team.write({ "roster.config.json": { ...JSON.parse(team.read("roster.config.json")), ...settings } });
    expect((await run("reload")).stderr).toContain("a change of `store` needs a restart");
    await run("down");
    expect((await run("up --detach")).stderr).toContain("store.sqlite` are not in use");
    await run("down");

    const moved = JSON.parse((await run("store move --json")).stdout);
    expect(moved).toMatchObject({ ok: true, tasks: 1 });
    expect(
      readdirSync(state)
        .filter((name) => name.endsWith(".sqlite"))
        .map((it) => join(state, it)),
    ).toEqual([moved.file]);

    // The file that a host runs, with no node_modules near it.
    const alone = join(temporaryFolder(), "roster.mjs");
    copyFileSync(join(repository, "dist/host.mjs"), alone);
    const args = ["--deployed", team.root, "export", "state", join(state, "after.jsonl"), "--json"];
    const { stdout } = await execaNode(alone, args, { env: { ...team.env, ...env } });
    expect(JSON.parse(stdout).sha256).toBe(moved.sha256);

    expect((await run("up --detach")).stderr).not.toMatch(/warning|error/);
    expect((await run("status")).stdout).toContain("the store is PostgreSQL, connected since");
    expect((await run("task list")).stdout).toContain("Old");
  });
});
