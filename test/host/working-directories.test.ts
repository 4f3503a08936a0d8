import { afterAll, beforeAll, expect, test } from "vitest";
import { agent } from "../support/rosters.ts";
import { Host } from "./support/host.ts";
import { describeHost } from "./support/tier.ts";

const AWKWARD = 'it\'s "100%h" $HOME ${x} `id` \\n\\\\ * é\\';

/** Account, shell, the directory as written, and where it is. */
const AGENTS = [
  ["tilde", "bash", "~", "/home/tilde"],
  ["relative", "zsh", "./code//app/", "/home/relative/code/app"],
  ["inside", "fish", "/home/inside/a/b", "/home/inside/a/b"],
  ["lead", "bash", "/srv/agents/lead/ledgerline", "/srv/agents/lead/ledgerline"],
  ["odd-bash", "bash", `/srv/${AWKWARD}`, `/srv/${AWKWARD}`],
  ["odd-zsh", "zsh", `~/${AWKWARD}`, `/home/odd-zsh/${AWKWARD}`],
  ["odd-fish", "fish", `/opt/${AWKWARD}`, `/opt/${AWKWARD}`],
  ["in-tmp", "bash", "/tmp", "/tmp"],
  ["in-etc", "bash", "/etc", "/etc"],
  ["locked-out", "bash", "/root", "/home/locked-out"],
] as const;

describeHost("shells and working directories", () => {
  let host: Host;
  const owners = (...paths: string[]) => host.container.run('stat --format "%U:%G %a" "$@"', ...paths);

  beforeAll(async () => {
    host = await Host.create();
    const team: Record<string, object> = {};
    for (const [name, shell, workingDirectory] of AGENTS) {
      team[name] = agent({ shell, context: { workingDirectory }, sshKeys: [await host.newKey(name)] });
    }
    await host.deploy(
      team,
      '{ home-manager.sharedModules = [ { home.sessionVariables.TEAM = "ledger"; } ]; }',
    );
  });
  afterAll(() => host?.destroy());

  test("every home activates", async () => {
    expect(await host.container.run("systemctl list-units --state=failed --no-legend")).toBe("");
  });

  test.each(AGENTS)("%s logs in to a configured %s, and starts in %s", async (name, shell, _, path) => {
    await host.login(name, `sh -c 'cat /proc/$PPID/comm; echo $TEAM; pwd -P' >~/seen`);
    expect(await host.container.run('cat "/home/$1/seen"', name)).toBe(`${shell}\nledger\n${path}`);
  });

  test.each(["lead", "odd-zsh", "odd-fish"])(
    "a command sent to %s starts in its home, as scp expects",
    async (name) => {
      expect(await host.ssh(name, "pwd")).toMatchObject({ stdout: `/home/${name}`, stderr: "" });
    },
  );

  test("a login shell started elsewhere stays there", async () => {
    expect((await host.ssh("lead", "cd /var && bash -lic pwd")).stdout).toBe("/var");
  });

  test("a directory in the home is the agent's all the way down", async () => {
    expect(await owners("/home/inside/a", "/home/inside/a/b")).toMatch(
      /^inside:inside \d+\ninside:inside \d+$/,
    );
  });

  test("a directory outside the home is private to the agent, and its parents are root's", async () => {
    expect(await owners("/srv/agents/lead/ledgerline", "/srv/agents/lead", `/srv/${AWKWARD}`)).toBe(
      "lead:lead 700\nroot:root 755\nodd-bash:odd-bash 700",
    );
  });

  test("an existing directory keeps its owner and mode", async () => {
    await host.container.run("chmod 750 /srv/agents/lead/ledgerline");
    await host.switchAgain();
    expect(await owners("/tmp", "/etc", "/root", "/srv/agents/lead/ledgerline")).toBe(
      "root:root 1777\nroot:root 755\nroot:root 700\nlead:lead 750",
    );
  });

  test("an agent that cannot enter its directory still gets its prompt, and the journal says why", async () => {
    expect((await host.ssh("locked-out", "head -n 1 Claude/PROMPT.md")).stdout).toBe("# Role");
    expect(await host.container.run("journalctl --identifier hm-activate-locked-out")).toContain(
      "cannot make or enter its working directory: /root",
    );
  });
});
