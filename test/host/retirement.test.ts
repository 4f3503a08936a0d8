import { afterAll, beforeAll, expect, test } from "vitest";
import { agent } from "../support/rosters.ts";
import { Host } from "./support/host.ts";
import { describeHost } from "./support/tier.ts";

const LEDGER = "/var/lib/agent-roster/ledger.json";
const WORK = '/srv/it\'s "100%" $x';

// The tests run in order on one host.
describeHost("retirement and rollback", () => {
  let host: Host;
  let lead: object;
  let dev: object;
  let qa: object;
  let heir: object;

  const asRoot = (script: string, ...args: string[]) => host.container.run(script, ...args);
  const as = async (name: string, script: string) => (await host.ssh(name, script)).stdout;
  const owners = (...paths: string[]) => asRoot('stat --format "%U %a" "$@"', ...paths);
  const processesOf = (uid: string) => asRoot('pgrep --list-name --uid "$1" || true', uid);
  const states = () =>
    asRoot(`jq -r '.accounts | to_entries[] | "\\(.key) \\(.value.state)"' ${LEDGER} | sort`);
  const leaveRunning = (name: string, first = ":") =>
    as(name, `${first}; setsid sleep 1000 </dev/null &>/dev/null &`);

  async function refusalOf(team: object, hostModule?: string) {
    await host.stage(team, hostModule);
    const { exitCode, stderr } = await host.trySwitch();
    host.discard();
    expect(exitCode).toBe(1);
    return stderr;
  }

  beforeAll(async () => {
    host = await Host.create();
    const member = async (name: string, more = {}) => agent({ sshKeys: [await host.newKey(name)], ...more });
    await host.container.write("/var/lib/token", "token", 0o400);
    lead = await member("lead", {
      account: { uid: 2100 },
      context: { workingDirectory: WORK },
      secrets: { TOKEN: { file: "/var/lib/token" } },
    });
    dev = await member("dev", { context: { workingDirectory: "/tmp" } });
    qa = await member("qa");
    heir = await member("heir", { account: { uid: 2100 } });
    await host.deploy({ lead, dev, qa });
    await asRoot("useradd --uid 3000 --create-home ada; systemd-run --uid ada --unit ada-job sleep 1000");
  });
  afterAll(() => host?.destroy());

  test("the ledger lists the accounts that the roster made, with the directories that they own", async () => {
    const { version, accounts } = JSON.parse(await asRoot(`cat ${LEDGER}`));
    expect(version).toBe(1);
    expect(Object.keys(accounts)).toEqual(["dev", "lead", "qa"]);
    expect(accounts.lead).toMatchObject({ uid: 2100, directories: ["/home/lead", WORK], state: "active" });
    expect(accounts.dev.directories).toEqual(["/home/dev"]);
  });

  test("a removed agent loses its login and its processes, and the next holder of its uid gets nothing", async () => {
    await as(
      "lead",
      "echo kept | tee notes >$XDG_RUNTIME_DIR/token; cd /srv/it*; echo work >file; chmod 755 . ~",
    );
    await as("lead", "mkdir -p .ssh; cp /etc/ssh/authorized_keys.d/lead .ssh/authorized_keys");
    await Promise.all([leaveRunning("lead", "trap '' TERM HUP"), leaveRunning("dev")]);
    const session = host.ssh("lead", "touch ready; sleep 1000", { reject: false });
    await asRoot(
      "until [ -e /home/lead/ready ]; do sleep 0.1; done; systemd-run --wait loginctl enable-linger lead",
    );

    await host.stage({ dev, qa, heir });
    const { exitCode, stderr } = await host.trySwitch();
    expect(stderr).toContain("warning: heir gets the uid 2100, which lead had");
    expect(exitCode).toBe(0);

    expect((await session).failed).toBe(true);
    expect(await processesOf("2100")).toBe("");
    expect(await processesOf("dev")).toContain("sleep");
    expect(await processesOf("ada")).toContain("sleep");
    await expect(as("lead", "true")).rejects.toThrow("Permission denied");

    expect(await asRoot('cat /home/lead/notes "$1/file"; ls /run/agent-roster/secrets', WORK)).toBe(
      "kept\nwork",
    );
    await expect(as("heir", "cat /home/lead/notes")).rejects.toThrow("Permission denied");
    expect(await as("heir", "ls $XDG_RUNTIME_DIR")).not.toContain("token");
    expect(await owners("/home/lead", WORK)).toBe("root 700\nroot 700");
  });

  test("a later switch leaves the uid's new holder alone", async () => {
    await leaveRunning("heir");
    expect(await asRoot("loginctl show-user --property Linger 2100")).toBe("Linger=no");
    await host.switchAgain();
    expect(await processesOf("heir")).toContain("sleep");
  });

  test("a rollback gives the agent its files back, and retires its successor", async () => {
    await host.rollBack();
    expect(await as("lead", "cat notes /srv/it*/file; printenv TOKEN")).toBe("kept\nwork\ntoken");
    expect(await processesOf("2100")).not.toContain("sleep");
    expect(await owners("/home/heir")).toBe("root 700");
    expect(await states()).toBe("dev active\nheir retired\nlead active\nqa active");
  });

  test("renaming an agent keeps its account and its processes, if account.name stays", async () => {
    await host.deploy({ lead, qa, builder: { ...dev, role: "Builder.", account: { name: "dev" } } });
    expect(await as("dev", "sed -n 2p Claude/PROMPT.md")).toBe("Builder.");
    expect(await processesOf("dev")).toContain("sleep");
  });

  test("a switch stops before it hands over a person's account, uid or files, or sets limits in vain", async () => {
    await asRoot("mkdir /home/former; touch /home/former/diary");
    const uid = await asRoot("id -u qa");
    const said = await refusalOf({
      ada: agent(),
      twin: agent({ account: { uid: 3000 } }),
      former: agent(),
      qa: { ...qa, account: { uid: 2500 }, limits: { tasks: 100 } },
    });
    expect(said).toContain("the account ada exists already");
    expect(said).toContain("the uid 3000 of twin is in use by ada");
    expect(said).toContain("/home/former holds files that are not former's");
    expect(said).toContain(`its limits would not apply. Set account.uid to ${uid}.`);
    expect(await as("lead", "id -un")).toBe("lead");
  });

  test.each(['{"version":2,"accounts":{}}', '{"version":1,"accounts":{"a', ""])(
    "a ledger that reads %j stops the switch, and stays as it is",
    async (text) => {
      await asRoot(`cp ${LEDGER} /root/ledger; printf %s "$1" >${LEDGER}`, text);
      const { exitCode, stderr } = await host.trySwitch();
      expect(
        await asRoot(`systemctl start agent-roster-accounts || cat ${LEDGER}; cp /root/ledger ${LEDGER}`),
      ).toBe(text);
      expect(exitCode).toBe(1);
      expect(stderr).toContain("is damaged, or was written by a newer agent-roster");
    },
  );

  test("a lost ledger is written anew", async () => {
    await asRoot(`rm ${LEDGER}`);
    await host.switchAgain();
    expect(await states()).toBe("dev active\nlead active\nqa active");
  });

  test("an account that the host goes on declaring is let go untouched", async () => {
    await host.deploy({ lead, qa }, "{ users.users.dev.isNormalUser = true; }");
    expect(await states()).toBe("lead active\nqa active");
    expect(await processesOf("dev")).toContain("sleep");
    expect(await owners("/home/dev")).toBe("dev 700");
  });

  test("the last agents are retired too, by a boot, with mutableUsers off", async () => {
    await as("lead", "ln -s /etc/shadow link");
    await host.stage({ lead: { ...lead, host: "elsewhere" } }, "{ users.mutableUsers = false; }");
    await host.reboot();
    expect(await states()).toBe("lead retired\nqa retired");
    expect(await owners("/home/lead", "/home/qa", "/home/ada", "/tmp")).toMatch(
      /^root 700\nroot 700\nUNKNOWN \d+\nroot 1777$/,
    );
  });

  test("an agent that returns with another uid owns its files, and nothing that they link to", async () => {
    await host.deploy({ lead: { ...lead, account: { uid: 2200 } } }, "{ users.mutableUsers = false; }");
    expect(await as("lead", "echo more >>notes; cat notes /srv/it*/file")).toBe("kept\nmore\nwork");
    expect(await asRoot("find /home/lead /srv -uid 2100; stat -c %U /etc/shadow")).toBe("root");
  });

  test("a person who has a retired agent's name and uid is not taken over", async () => {
    await asRoot(`useradd --no-create-home --uid "$(jq .accounts.qa.uid ${LEDGER})" qa`);
    expect(await refusalOf({ qa })).toContain("the account qa exists already");
    await asRoot("userdel qa");
  });

  test("an adopted account becomes the agent's, with its files", async () => {
    await asRoot("useradd --create-home builder");
    await host.deploy({ builder: agent() }, '{ agentRoster.adoptAccounts = [ "builder" ]; }');
    expect(await states()).toBe("builder active\nlead retired\nqa retired");
  });
});
