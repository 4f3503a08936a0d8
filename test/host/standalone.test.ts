import { afterAll, beforeAll, expect, test } from "vitest";
import { buildConfig, homeConfiguration } from "../support/nixos.ts";
import { agent } from "../support/rosters.ts";
import { Host } from "./support/host.ts";
import { describeHost } from "./support/tier.ts";

describeHost("standalone home-manager on Debian", () => {
  let host: Host;
  let generation: string;

  const asAgent = async (script: string) =>
    (await host.container.exec(["su", "-l", "lead", "-c", script])).stdout;

  beforeAll(async () => {
    host = await Host.create();
    const modules = await host.generate(
      { lead: agent({ role: "Lead.", context: { workingDirectory: "~/work" } }), qa: agent() },
      "home-manager",
    );
    generation = await buildConfig(homeConfiguration("lead", modules), "home.activationPackage");
    await host.container.receive(generation);
    await host.container.boot();
    await host.container.run("useradd --create-home --shell /bin/bash lead");
  });
  afterAll(() => host?.destroy());

  test("the account's own shell files stop the activation, and stay", async () => {
    await expect(asAgent(`${generation}/activate`)).rejects.toThrow(".bashrc' would be clobbered");
    expect(await asAgent("cmp .bashrc /etc/skel/.bashrc && ls")).toBe("");
  });

  test("with backups on, the agent gets its prompt and its working directory", async () => {
    await asAgent(`HOME_MANAGER_BACKUP_EXT=backup ${generation}/activate`);
    expect(`${await asAgent("cat Claude/PROMPT.md")}\n`).toBe(await host.roster("prompt", "lead"));
    expect(await asAgent("bash -lic pwd")).toBe("/home/lead/work");
  });

  test("a dry run leaves a replaced prompt, and a real one restores it", async () => {
    await asAgent("rm Claude/PROMPT.md; mkdir -p Claude/PROMPT.md/notes");
    await asAgent(`DRY_RUN=1 ${generation}/activate`);
    expect(await asAgent("ls Claude/PROMPT.md")).toBe("notes");

    await asAgent(`${generation}/activate`);
    expect(await asAgent("head -n 2 Claude/PROMPT.md; ls Claude/PROMPT.md.replaced")).toBe(
      "# Role\nLead.\nnotes",
    );
  });
});
