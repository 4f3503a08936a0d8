# Each shared folder has a group that writes and a group that reads. Access follows membership,
# so root never has to walk through files that agents control.
{
  config,
  lib,
  pkgs,
  ...
}:
let
  paths = import ../home/paths.nix lib;
  jobs = import ./root-jobs.nix { inherit lib pkgs; };
  refuse = import ./refuse.nix "shared-folder";
  accounts = config.agentRoster._accounts;

  # The rules refuse any other path.
  isUsable = written: lib.hasPrefix "/" written && paths.problem written == null;
  grantsOf =
    account: agent:
    lib.mapAttrsToList (written: access: {
      inherit account access;
      path = paths.normalise written;
    }) (lib.filterAttrs (written: _: isUsable written) agent.sharedFolders);
  grants = builtins.groupBy (grant: grant.path) (lib.concatLists (lib.mapAttrsToList grantsOf accounts));
  folders = lib.attrNames grants;

  # From the path alone, so a folder keeps its groups, and NixOS their gids, whoever comes and goes.
  groupsOf =
    path:
    lib.genAttrs [ "read" "write" ] (
      access: "shared-${builtins.substring 0 12 (builtins.hashString "sha256" path)}-${access}"
    );

  memberships =
    path: granted:
    lib.mapAttrs' (
      access: group:
      lib.nameValuePair group {
        members = lib.catAttrs "account" (lib.filter (grant: grant.access == access) granted);
      }
    ) (groupsOf path);

  refusals =
    path:
    let
      inherit (config.users) users;
      overlaps =
        user:
        let
          home = paths.normalise user.home;
        in
        paths.isWithin home path || user.createHome && paths.isWithin path home;
      residents = lib.attrNames (lib.filterAttrs (_: overlaps) users);
      outer = lib.filter (other: other != path && paths.isWithin path other) folders;
      workers = lib.filter (
        account:
        let
          directory = paths.resolve users.${account}.home accounts.${account}.context.workingDirectory;
        in
        directory != path && paths.isWithin path directory && !import ./system-place.nix lib directory
      ) (lib.attrNames accounts);
      secrets = lib.filter (file: paths.isWithin (paths.normalise file) path) (
        lib.concatMap (agent: lib.attrValues (import ../home/secrets.nix lib agent).files) (lib.attrValues accounts)
      );
      fix = "Choose a folder of its own, such as /srv/project.";
    in
    if import ./system-place.nix lib path then
      refuse true "${path} belongs to the system. ${fix}"
    else if residents != [ ] then
      refuse true "${path} overlaps the home of ${toString residents}. ${fix}"
    else if outer != [ ] then
      refuse true "${path} lies in the shared folder ${lib.head outer}, whose writers could replace it. ${fix}"
    else if workers != [ ] then
      refuse true "${path} lies in the working directory of ${toString workers}, who could replace it. ${fix}"
    else
      refuse (secrets != [ ]) "${path} holds the secret ${lib.head secrets}. Keep secrets out of shared folders.";

  share = path: with groupsOf path; "share ${lib.escapeShellArgs [ path write read ]} || status=1";

  script =
    jobs.script "agent-roster-shared-folders"
      {
        files = [ ./shared-folders.sh ];
        programs = [ pkgs.acl ];
      }
      ''
        status=0
        ${lib.concatMapStringsSep "\n" share folders}
        exit "$status"
      '';

  # A home's activation makes the working directory, which may lie in a shared folder.
  waitingHomes = lib.mapAttrs' (
    _: service: lib.nameValuePair service (jobs.following [ "agent-roster-shared-folders.service" ])
  ) (lib.filterAttrs (account: _: accounts.${account}.sharedFolders != { }) config.agentRoster._homeServices);
in
{
  options.agentRoster.sharedGroups = lib.mkOption {
    type = lib.types.attrsOf (lib.types.attrsOf lib.types.str);
    readOnly = true;
    default = lib.genAttrs folders groupsOf;
    defaultText = lib.literalMD "`read` and `write`, for each folder that an agent on this host shares";
    description = "By path, the names of a shared folder's two groups. Add a person to one to let them in.";
  };

  config = lib.mkIf (folders != [ ]) {
    users.groups = lib.concatMapAttrs memberships grants;
    assertions = lib.concatMap refusals folders;
    systemd.services = waitingHomes // {
      agent-roster-shared-folders = jobs.service "Make the agents' shared folders" script;
    };
  };
}
