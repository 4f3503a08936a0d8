# A runner starts whatever runs as its agent, so its service is the sandbox of that agent's sessions and orders.
# Its unit says nothing of the rest of the team: a change to a colleague is a reload, which no session notices.
{
  config,
  lib,
  pkgs,
  utils,
  ...
}:
let
  cfg = config.agentRoster;
  names = import ./names.nix;
  paths = import ../../home/paths.nix lib;

  # Always the current generation's, which a store path in the unit would not be.
  command = "agent-roster/roster";
  keeper = pkgs.writeShellScript "agent-roster-runner" (builtins.readFile ./keep-runner.sh);

  workflows =
    folder:
    lib.mapAttrsToList (_: lib.importTOML) (
      lib.filterAttrs (path: _: builtins.match "${folder}/[^_/][^/]*[.]toml" path != null) config._agentRosterWorkflows
    );
  ordered = map ({ order }: lib.removePrefix "@" (order.agent or order.pool or "")) (workflows "orders");
  # A step may be routed to anyone, and its check runs as that agent.
  hasCheck = step: step ? check || step ? ralph || lib.any hasCheck (step.steps or step.children or [ ]);
  anyoneChecks = lib.any hasCheck (workflows "formulas");
  needsRunner = agent: agent.harness != null || anyoneChecks || lib.elem agent.name ordered;

  # Root follows these paths to mount them, so none lies below a folder that the agent owns.
  writable =
    account: agent:
    let
      home = paths.normalise config.users.users.${account}.home;
      work = paths.resolve home agent.context.workingDirectory;
      shared = lib.mapAttrs' (path: lib.nameValuePair (paths.normalise path)) agent.sharedFolders;
      isCovered = lib.any (paths.isWithin work) ([ home ] ++ lib.attrNames shared);
    in
    [ home ]
    ++ lib.attrNames (lib.filterAttrs (_: access: access == "write") shared)
    ++ lib.optional (!isCovered && !import ../system-place.nix lib work) work;
  # The dash passes over one that is missing.
  quoted = path: ''"-${lib.replaceStrings [ "\\" "\"" "%" ] [ "\\\\" "\\\"" "%%" ] path}"'';

  # Harnesses sandbox their own commands with bubblewrap, which needs namespaces and a /proc with nothing mounted over it.
  sandbox =
    agent:
    import ./hardening.nix
    // {
      ProtectHome = "read-only";
      # A group such as `render` or `dialout` is given for its devices.
      PrivateDevices = agent.groups == [ ];
      # The user's own systemd would start anything, outside the sandbox.
      InaccessiblePaths = "-/run/user";
      SystemCallFilter = "~@clock @cpu-emulation @module @obsolete @raw-io @reboot @swap";
      # One build that runs out of memory must not end every session.
      OOMPolicy = "continue";
      TimeoutStopSec = "15s";
    };

  runner =
    account: agent:
    let
      runAs = cfg.runAs.${agent.name};
    in
    lib.nameValuePair (names.runnerOf agent.name) (
      lib.mkMerge [
        runAs.service
        {
          description = "Sessions of the agent ${agent.name}";
          wantedBy = [ "${names.target}.target" ];
          partOf = [ "${names.target}.target" ];
          after = [ "${names.socketUnitOf account}.socket" ];
          path = [
            pkgs.bash
            pkgs.tmux
          ];
          environment.ROSTER_SOCKET = names.socketOf account;
          reloadTriggers = [ cfg._deployed.roster ];
          # A process keeps the groups that it started with.
          restartTriggers = [ (builtins.toJSON { inherit (agent) groups sharedFolders; }) ];
          unitConfig.StartLimitIntervalSec = 0;
          serviceConfig = lib.mapAttrs (_: lib.mkDefault) (sandbox agent) // {
            ExecStart = utils.escapeSystemdExecArgs [
              runAs.exec
              keeper
              "/etc/${command}"
              agent.name
            ];
            ExecReload = "${pkgs.runtimeShell} -c 'kill -HUP $MAINPID'";
            SyslogIdentifier = "roster";
            ReadWritePaths = map quoted (writable account agent);
            Restart = "always";
            RestartSec = lib.mkDefault "2s";
            # A missing secret, which the switch should report.
            RestartPreventExitStatus = 78;
          };
        }
      ]
    );
in
{
  options.agentRoster._runners = lib.mkOption {
    type = lib.types.raw;
    internal = true;
    readOnly = true;
    default = lib.filterAttrs (_: needsRunner) cfg._accounts;
    description = "By account name, the agents that have a runner.";
  };

  config = lib.mkIf cfg._runs {
    systemd.services = lib.mapAttrs' runner cfg._runners;
    environment.etc.${command}.source = lib.getExe cfg._deployed.roster;
    # For `roster attach`.
    environment.systemPackages = lib.optional (cfg._runners != { }) pkgs.tmux;
  };
}
