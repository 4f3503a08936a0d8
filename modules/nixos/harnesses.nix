# Hands the host's `roster` to each home, and puts the spawn gate and the hooks where no agent can switch them off.
{
  config,
  lib,
  options,
  pkgs,
  ...
}:
let
  accounts = config.agentRoster._accounts;
  deployed = config.agentRoster._deployed;

  # Spelt out, as toJSON would take an account named `outPath` for a path.
  owner = account: agent: "${builtins.toJSON config.users.users.${account}.name}:${builtins.toJSON agent.name}";
  owners = pkgs.writeText "accounts.json" "{${lib.concatStringsSep "," (lib.mapAttrsToList owner accounts)}}";

  managed = pkgs.runCommand "agent-roster-managed" { } ''
    HOME=$TMPDIR ${lib.getExe deployed.roster} host managed $out ${pkgs.runtimeShell} ${lib.getExe pkgs.jq} ${owners}
    # A link that dangles would switch the gate off without a word.
    cd $out
    for path in ${lib.escapeShellArgs paths}; do ls "etc/$path" >/dev/null; done
  '';

  hasHooks =
    config.agentRoster.spawnGate != null || config.agentRoster.detectors != null || config._agentRosterHandlers != null;

  # Evaluation cannot look into `managed`, so the table of harnesses names the files.
  paths = lib.concatMap (harness: harness.managed or [ ]) (lib.attrValues deployed.harnesses);
in
{
  imports = [ ../host ];

  config = lib.mkMerge [
    { agentRoster._residents = lib.attrValues accounts; }

    (lib.mkIf (deployed != null) {
      environment.systemPackages = [ deployed.roster ];
      environment.etc = lib.mkIf hasHooks (
        lib.genAttrs paths (path: {
          source = "${managed}/etc/${path}";
        })
      );
    })

    (lib.optionalAttrs (options ? home-manager) {
      home-manager.users = lib.mapAttrs (_: _: { agentRoster._host = deployed; }) accounts;
    })
  ];
}
