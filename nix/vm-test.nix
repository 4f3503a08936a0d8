# Boots NixOS with the given modules: `nix build .#vm-test`. Needs KVM.
modules:
{ lib, ... }:
let
  # Well formed, but all zeroes. The test swaps in a key that it makes, so the repository holds none.
  placeholderKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI${lib.strings.replicate 43 "A"}";
in
{
  name = "agent-roster";

  nodes.machine =
    { config, ... }:
    {
      imports = modules;
      virtualisation.memorySize = 2048;
      # Or the reboot loses the profiles that home-manager built, while Nix's database still lists them.
      virtualisation.writableStoreUseTmpfs = false;
      system.switch.enable = true;
      services.openssh.enable = true;
      home-manager.useGlobalPkgs = true;

      agents.visitor = {
        role = "Logs in.";
        principles = [ "Knock first." ];
        delegation.escalation = config.agentRoster.mediator;
        context.workingDirectory = "~/Claude";
        constraints = [ "Touch nothing." ];
        sshKeys = [ placeholderKey ];
        account.uid = 2900;
        limits.memory = "512M";
        secrets.TOKEN.file = "/var/lib/visitor-token";
        git.generateKey = true;
        sharedFolders."/srv/visits" = "write";
      };
    };

  testScript =
    { nodes, ... }:
    let
      prompts = lib.mapAttrs (_: agent: agent.prompt) nodes.machine.agentRoster._accounts;
    in
    ''
      import json

      prompts = json.loads(${builtins.toJSON (builtins.toJSON prompts)})
      ssh = "ssh -n -o BatchMode=yes -o StrictHostKeyChecking=accept-new -o IdentitiesOnly=yes"

      def check_prompt(account):
          found = machine.succeed(f"cat /home/{account}/Claude/PROMPT.md")
          assert found == prompts[account], f"{account} has the prompt {found!r}"

      def replace_prompt():
          machine.succeed("su - visitor -c 'rm Claude/PROMPT.md && echo mine > Claude/PROMPT.md'")

      machine.wait_for_unit("multi-user.target")

      with subtest("each agent has an account, a private group and a prompt before any login"):
          for account in prompts:
              assert machine.succeed(f"id -gn {account}").strip() == account
              check_prompt(account)

      with subtest("the agent's key logs in, and another does not"):
          machine.succeed('ssh-keygen -t ed25519 -N "" -f /root/own', 'ssh-keygen -t ed25519 -N "" -f /root/other')
          authorized = "/etc/ssh/authorized_keys.d/visitor"
          machine.succeed(f"grep -Fx '${placeholderKey}' {authorized}")
          machine.succeed(f'sed -i "s|${placeholderKey}|$(cat /root/own.pub)|" {authorized}')
          machine.wait_for_open_port(22)
          assert machine.succeed(f"{ssh} -i /root/own visitor@127.0.0.1 cat Claude/PROMPT.md") == prompts["visitor"]
          machine.fail(f"{ssh} -i /root/other visitor@127.0.0.1 true")

      with subtest("it has its secret, its key and its shared folder, inside its limits"):
          visit = f"{ssh} -i /root/own visitor@127.0.0.1"
          machine.succeed("(umask 077; echo sesame > /var/lib/visitor-token)", "systemctl start agent-roster-secrets")
          assert machine.succeed(f"{visit} printenv TOKEN") == "sesame\n"
          machine.succeed(f"{visit} touch /srv/visits/note", "grep ssh-ed25519 /run/agent-roster/keys/visitor.pub")
          assert machine.succeed(f"{visit} cat /sys/fs/cgroup/user.slice/user-2900.slice/memory.max") == "536870912\n"
          ledger = json.loads(machine.succeed("cat /var/lib/agent-roster/ledger.json"))
          assert ledger["accounts"].keys() == prompts.keys()

      with subtest("a switch restores a replaced prompt"):
          replace_prompt()
          machine.succeed("/run/current-system/bin/switch-to-configuration test")
          machine.wait_until_succeeds("test -L /home/visitor/Claude/PROMPT.md", timeout=120)
          check_prompt("visitor")

      with subtest("so does a reboot"):
          replace_prompt()
          machine.shutdown()
          machine.start()
          machine.wait_for_unit("multi-user.target")
          check_prompt("visitor")
    '';
}
