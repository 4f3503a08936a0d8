import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { describeModules, nix, repository, standIn } from "../support/nix.ts";
import {
  buildConfig,
  homeManagerModule,
  nixosSystem,
  nixPath,
  readConfig,
  rosterModule,
  workingIn,
} from "../support/nixos.ts";
import { agent } from "../support/rosters.ts";

const product = nixPath(`${repository}/modules/nixos.nix`);
const KEY = `ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI${"A".repeat(43)}`;
const FAILED = "map (each: each.message) (builtins.filter (each: !each.assertion) config.assertions)";

function host(agents: object, settings = ""): string {
  return nixosSystem([product, homeManagerModule, rosterModule(agents), `{ ${settings} }`]);
}

/** What the host's own assertions say. It has no home-manager, which is most of an evaluation's cost. */
async function refusals(agents: object, settings: string): Promise<string[]> {
  const failed: string[] = await readConfig(
    nixosSystem([product, rosterModule(agents), `{ ${settings} }`]),
    FAILED,
  );
  return failed.filter(
    (message) => message.startsWith("agent-roster [") && !message.includes("[home-manager]"),
  );
}

const sudoRule = (who: string, program = "sudo") =>
  `security.${program}.extraRules = [ { ${who}; commands = [ "/bin/x" { command = "ALL"; options = [ "NOPASSWD" ]; } ]; } ];`;
const OPS = 'users.groups.ops = { gid = 700; members = [ "lead" ]; };';
const sharing = (...paths: string[]) =>
  agent({ sharedFolders: Object.fromEntries(paths.map((path) => [path, "write"])) });

describeModules("isolation on NixOS", () => {
  test.each([
    ['users.users.lead.extraGroups = [ "wheel" ];', "would be in the group wheel"],
    ['users.groups.wheel.members = [ "lead" ];', "would be in the group wheel"],
    ['users.users.lead.group = "wheel";', "would be in the group wheel"],
    ['users.groups.docker.members = [ "lead" ];', "would be in the group docker"],
    [sudoRule('users = [ "lead" ]'), "security.sudo for lead"],
    [sudoRule("users = [ 2100 ]"), "security.sudo for #2100"],
    [sudoRule('users = [ "ALL" ]'), "security.sudo for ALL"],
    [OPS + sudoRule("groups = [ 700 ]"), "security.sudo for %#700"],
    [`security.sudo-rs.enable = true; ${sudoRule('groups = [ "lead" ]', "sudo-rs")}`, "sudo-rs for %lead"],
    ['security.sudo.extraConfig = "ada, lead ALL = NOPASSWD: ALL";', "security.sudo for lead"],
    ['security.sudo.extraConfig = "User_Alias BOTS = ada,lead";', "security.sudo for lead"],
    [`${OPS} security.doas = { enable = true; extraRules = [ { groups = [ "ops" ]; } ]; };`, "doas for :ops"],
    ['security.doas = { enable = true; extraConfig = "permit nopass lead as root"; };', "doas for lead"],
    ['nix.settings.trusted-users = [ "ada lead" ];', "trusted by Nix, through lead"],
    ['nix.settings.trusted-users = [ "*" ];', "trusted by Nix, through *"],
    [`${OPS} nix.settings.extra-trusted-users = "@ops";`, "trusted by Nix, through @ops"],
    ['nix.extraOptions = "cores = 1\\ntrusted-users = root @lead";', "trusted by Nix, through @lead"],
    ["users.users.lead.isNormalUser = true;", "declares with isNormalUser"],
    ["users.users.lead.isNormalUser = lib.mkDefault true;", "declares with isNormalUser"],
    ["users.users.lead.isSystemUser = true;", "which is a service's"],
    ['users.users.lead.hashedPasswordFile = "/run/x";', "which has hashedPasswordFile set"],
    [
      'users.users.ada = { name = "lead"; isNormalUser = true; home = "/home/ada"; };',
      "which users.users.ada declares",
    ],
    ['users.users.lead.name = "ada";', "renames the account of lead"],
    ['users.users.lead.homeMode = "711";', "opens it to every user"],
    ['users.users.lead.homeMode = "750"; users.users.qa.extraGroups = [ "lead" ];', "opens it to qa"],
    ['users.users.lead.home = "/var/lib/";', "is not a place that an agent may own"],
    ['users.users.lead.home = "/home/lead/../qa";', "is not a place that an agent may own"],
    ['users.users.ada = { isNormalUser = true; home = "/home/lead/ada"; };', "overlaps the home of ada"],
    [
      'users.users.ada.isNormalUser = true; users.users.lead.home = "/home/ada/bot";',
      "overlaps the home of ada",
    ],
    ['users.users.lead.home = "/srv/qa/lead";', "lies in the working directory of qa"],
  ])("refuses %s", async (settings, cause) => {
    const team = { lead: agent({ account: { uid: 2100 } }), qa: workingIn("/srv/qa") };
    const aboutLead = (await refusals(team, settings)).filter((message) => message.includes("lead"));
    expect(aboutLead).toEqual([expect.stringContaining(cause)]);
  });

  test("refuses an administrator's account, even to an agent that may be in wheel", async () => {
    const person = 'users.users.dev = { isNormalUser = true; extraGroups = [ "wheel" ]; };';
    expect(await refusals({ dev: agent({ groups: ["wheel"] }) }, person)).toEqual([
      expect.stringContaining('dev would take over the account "dev"'),
    ]);
  });

  test("allows what the roster or the host asks for by name, and rules about others", async () => {
    const team = { lead: agent({ groups: ["wheel", "ops"], trustedByNix: true }), qa: agent(), old: agent() };
    const settings = `users.groups.ops = { }; ${sudoRule('groups = [ "ops" ]')}
      security.sudo.extraConfig = "# qa ALL=ALL\\nDefaults:qa env_keep += X\\nada qa=(qa) ALL";
      security.doas = { enable = true; extraConfig = "permit ada as qa"; };
      nix.settings.trusted-users = [ "@wheel" ];
      users.users.qa.hashedPassword = "!";
      users.users.old.isNormalUser = true; agentRoster.adoptAccounts = [ "old" ];`;
    expect(
      await readConfig(
        host(team, settings),
        `[ (${FAILED}) config.users.groups.wheel.members (builtins.elem "lead" config.nix.settings.trusted-users) ]`,
      ),
    ).toEqual([[], ["lead"], true]);
  });

  test.each([
    [{ lead: sharing("/var/lib/agent-roster") }, "belongs to the system"],
    [{ lead: sharing("/home/qa/code"), qa: agent() }, "overlaps the home of qa"],
    [{ lead: sharing("/data") }, "overlaps the home of db"],
    [{ lead: sharing("/srv/a", "/srv/a/b") }, "lies in the shared folder /srv/a"],
    [{ lead: sharing("/srv/qa/b"), qa: workingIn("/srv/qa") }, "lies in the working directory of qa"],
    [{ lead: sharing("/srv/a"), qa: agent({ secrets: { A: { file: "/srv/a/key" } } }) }, "holds the secret"],
  ])("refuses shared folder %#", async (team, cause) => {
    const database = 'users.users.db = { isSystemUser = true; group = "nogroup"; home = "/data/db"; };';
    expect(await refusals(team, database)).toEqual([expect.stringContaining(cause)]);
  });

  test("refuses a Nix path as a secret's file, and does not copy it to the store", async () => {
    const folder = await mkdtemp(join(tmpdir(), "roster-secret-"));
    onTestFinished(() => rm(folder, { recursive: true }));
    const file = join(folder, "token");
    await writeFile(file, folder);

    const team = host({ lead: agent() }, `agents.lead.secrets.TOKEN.file = lib.mkDefault ${nixPath(file)};`);
    await expect(buildConfig(team, "system.build.toplevel")).rejects.toThrow(
      "agent-roster [secret]: agents.lead.secrets.TOKEN.file is a Nix path",
    );
    const { stdout: copy } = await nix(["store", "add", "--dry-run", file]);
    await expect(nix(["path-info", copy])).rejects.toThrow(/not valid|does not exist/);
  });

  test("never prints a private key that was given as a public one", async () => {
    const key = ["-----BEGIN OPENSSH", "PRIVATE KEY-----\nc2VjcmV0\n"].join(" ");
    const seen = await readConfig(
      host({ lead: agent({ sshKeys: [key] }) }),
      `[ (${FAILED}) config.users.users.lead.openssh.authorizedKeys.keys ]`,
    );
    expect(seen).toEqual([[expect.stringContaining("is a private key")], []]);
    expect(JSON.stringify(seen)).not.toContain("c2VjcmV0");
  });

  test("names each package that nixpkgs lacks", async () => {
    const team = host(
      { lead: agent({ packages: ["jq", "ripgrap", "formats", "jq.no.such", "gone"] }) },
      `home-manager.useGlobalPkgs = true;
       _module.args.pkgs = import ${standIn} { overlays = [ (_: _: { gone = throw "removed"; }) ]; };`,
    );
    expect(await readConfig(team, FAILED)).toEqual(
      ["ripgrap", "formats", "jq.no.such", "gone"].map((name) =>
        expect.stringContaining(`lead lists "${name}", which is not a package`),
      ),
    );
  });

  test("warns of keys without sshd, and of a group that the host lacks", async () => {
    const team = host({ lead: agent({ sshKeys: [KEY], groups: ["dokcer"] }) });
    expect((await readConfig(team, "config.warnings")).sort()).toEqual([
      expect.stringContaining('is to join "dokcer"'),
      expect.stringContaining("SSH keys for lead, but sshd is off"),
    ]);
  });

  test("lets the host override a limit and a git name, and builds with userborn", async () => {
    const team = host(
      { lead: agent({ account: { uid: 2100 }, limits: { memory: "25%", tasks: 9 }, git: { name: "Lead" } }) },
      `systemd.slices.user-2100.sliceConfig.TasksMax = 50; services.userborn.enable = true;
       agents.lead.home.programs.git.settings.user.name = "Mine";`,
    );
    expect(
      await readConfig(
        team,
        `with config; [ (${FAILED}) systemd.slices.user-2100.sliceConfig home-manager.users.lead.programs.git.iniContent.user ]`,
      ),
    ).toEqual([[], { MemoryMax: "25%", TasksMax: 50 }, { name: "Mine" }]);
  });
});

describeModules("several hosts", () => {
  const placed = { a: agent({ host: "one" }), b: agent({ host: "two" }) };
  const ACCOUNTS = "[ (builtins.attrNames config.agentRoster.runAs) config.warnings ]";

  test.each([
    ['networking.hostName = "one";', ["a", "c"]],
    ['networking.hostName = "one"; agentRoster.host = "two";', ["b", "c"]],
    ['networking.hostName = "one"; agents.b.host = lib.mkForce null;', ["a", "b", "c"]],
  ])("with %s the host has %j", async (settings, names) => {
    expect(await readConfig(host({ ...placed, c: agent() }, settings), ACCOUNTS)).toEqual([names, []]);
  });

  test("a host that the roster never names is warned", async () => {
    expect(await readConfig(host(placed), ACCOUNTS)).toEqual([
      [],
      [expect.stringContaining('no agent is placed on "nixos"')],
    ]);
  });

  test("the rules see the agents of other hosts", async () => {
    const team = { ...placed, b: agent({ host: "two", constraints: [] }) };
    expect(await refusals(team, 'networking.hostName = "one";')).toEqual([
      expect.stringContaining("[constraints]"),
    ]);
  });
});
