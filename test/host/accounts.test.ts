import { afterAll, beforeAll, expect, test } from "vitest";
import { agent } from "../support/rosters.ts";
import { Host } from "./support/host.ts";
import { describeHost } from "./support/tier.ts";

const PROMPT = "~/Claude/PROMPT.md";

// The tests run in order on one host, as an operator's days do.
describeHost("accounts and prompts", () => {
  let host: Host;
  let team: Record<string, object>;

  const asRoot = (script: string) => host.container.run(script);
  const asLead = async (script: string) => (await host.ssh("lead", script)).stdout;
  const promptOf = async (name: string) => (await host.roster("prompt", name)).trimEnd();

  beforeAll(async () => {
    host = await Host.create();
    await host.newKey("stranger");
    team = {
      lead: agent({
        role: "Lead: says \"no\", 'maybe', 100%, $HOME, ${x} and ''.\n\n  Then more.",
        sshKeys: [await host.newKey("lead")],
      }),
      "dev-backend": agent({ role: "Backend.", sshKeys: [await host.newKey("dev-backend")] }),
      qa: agent({ role: "Quality.", account: { name: "checker", uid: 2100 } }),
      adviser: agent({ account: false }),
    };
    await host.deploy(team);
  });
  afterAll(() => host?.destroy());

  test("the first boot writes each prompt, with no login", async () => {
    expect(await asRoot("systemctl list-units --state=failed --no-legend")).toBe("");
    expect(await asRoot("journalctl --unit ssh --output cat")).not.toContain("Accepted");
    expect(await asRoot("systemctl is-active home-manager-{lead,'dev\\x2dbackend',checker}.service")).toBe(
      "active\nactive\nactive",
    );
    expect(await asRoot("cat /home/checker/Claude/PROMPT.md")).toBe(await promptOf("qa"));
  });

  test("each account has a private group, a private home and no password", async () => {
    expect(await asRoot("stat --format '%n %U:%G %a' /home/*")).toBe(
      [
        "/home/checker checker:checker 700",
        "/home/dev-backend dev-backend:dev-backend 700",
        "/home/lead lead:lead 700",
      ].join("\n"),
    );
    expect(await asRoot("id -u checker; id -Gn lead; getent shadow lead | cut -d: -f2")).toBe(
      "2100\nlead\n!",
    );
    await expect(asLead("ls /home/checker")).rejects.toThrow("Permission denied");
  });

  test.each(["lead", "dev-backend"])("%s logs in with its key and reads its prompt", async (name) => {
    expect((await host.ssh(name, `cat ${PROMPT}`)).stdout).toBe(await promptOf(name));
  });

  test.each([
    ["another key", "lead", "stranger"],
    ["a colleague's key", "lead", "dev-backend"],
    ["any key for an agent with none", "checker", "lead"],
  ])("%s is refused", async (_, account, key) => {
    await expect(host.ssh(account, "true", { key })).rejects.toThrow("Permission denied");
  });

  test.each([
    ["a file", `rm ${PROMPT}; echo one >${PROMPT}`, `cat ${PROMPT}.replaced`, "one"],
    ["a second file", `rm ${PROMPT}; echo two >${PROMPT}`, `cat ${PROMPT}.replaced*`, "two\none"],
    ["a dangling link", `ln -sf nowhere ${PROMPT}`, `readlink ${PROMPT}.replaced`, "nowhere"],
    ["a directory", `rm ${PROMPT}; mkdir -p ${PROMPT}/notes`, `ls ${PROMPT}.replaced`, "notes"],
    ["nothing", "rm -r ~/Claude", "ls ~/Claude", "PROMPT.md"],
    ["an exact copy", `sed -i '' ${PROMPT}`, "ls ~/Claude", "PROMPT.md"],
    ["a read-only folder", `rm ${PROMPT}; chmod 500 ~/Claude`, "ls ~/Claude", "PROMPT.md"],
    ["a file named Claude", "rm -r ~/Claude; echo mine >~/Claude", "cat ~/Claude.replaced", "mine"],
  ])("an unchanged switch restores a prompt replaced by %s", async (_, replace, inspect, kept) => {
    await asLead(replace);
    await host.switchAgain();
    expect(await asLead(`test -L ${PROMPT} && cat ${PROMPT}`)).toBe(await promptOf("lead"));
    expect(await asLead(inspect)).toBe(kept);
  });

  test("an unchanged switch leaves an intact home alone", async () => {
    const lastRun = () => asRoot("systemctl show --property InvocationID home-manager-lead");
    const before = await lastRun();
    await host.switchAgain();
    expect(await lastRun()).toBe(before);
  });

  test("a reboot restores a replaced prompt", async () => {
    await asLead(`rm ${PROMPT}; echo mine >${PROMPT}`);
    await host.reboot();
    expect(await asLead(`cat ${PROMPT}`)).toBe(await promptOf("lead"));
  });

  test("a new role arrives despite a ~/.bashrc that exits, and a rollback brings back the old one", async () => {
    const before = await promptOf("lead");
    await asLead("rm ~/.bashrc; echo exit >~/.bashrc");

    await host.deploy({ ...team, lead: { ...team.lead, role: "Mentor." } });
    expect(await asLead(`head -n 2 ${PROMPT}; cat ~/.bashrc.replaced`)).toBe("# Role\nMentor.\nexit");

    await host.rollBack();
    expect(await asLead(`cat ${PROMPT}`)).toBe(before);
  });

  test("a host's override reaches the prompt", async () => {
    await host.deploy(team, '{ agents.lead = { role = "Staging."; constraints = [ "Stay here." ]; }; }');
    const lines = (await asLead(`cat ${PROMPT}`)).split("\n");
    expect(lines).toEqual(expect.arrayContaining(["Staging.", "- Stay here.", "- Stay in scope."]));
    await host.rollBack();
  });

  test("a removed agent loses its login and keeps its files, and a rollback returns both", async () => {
    const { lead: _, ...others } = team;
    const uid = await asLead("echo kept >~/notes; id -u");

    await host.deploy({ ...others, newcomer: agent({ sshKeys: [await host.newKey("newcomer")] }) });
    await expect(asLead("true")).rejects.toThrow("Permission denied");
    expect(await asRoot("cat /home/lead/notes")).toBe("kept");
    expect((await host.ssh("newcomer", `cat ${PROMPT}`)).stdout).toBe(await promptOf("newcomer"));
    expect(await asRoot("id -u newcomer")).not.toBe(uid);

    await host.rollBack();
    expect(await asLead("id -u; cat ~/notes")).toBe(`${uid}\nkept`);
  });
});
