# /etc/agent-roster/host.json says what this host has deployed, for `roster doctor`. It holds paths, never secrets.
{ config, lib, ... }:
let
  inherit (import ../home/paths.nix lib) prompt;
  inherit (import ./places.nix) publicKeys secretCopies;

  describe =
    account: agent:
    let
      home = toString config.users.users.${account}.home;
      file = config.home-manager.users.${account}.home.file.${prompt} or { };
    in
    lib.nameValuePair agent.name {
      inherit account home;
      promptFile = "${home}/${file.target or prompt}";
      promptSha256 = builtins.hashString "sha256" (if file.text or null == null then agent.prompt else file.text);
      secrets = (import ../home/secrets.nix lib agent).files;
      secretCopies = "${secretCopies}/${account}";
      publicKeyFile = if import ../home/has-key.nix agent then "${publicKeys}/${account}.pub" else null;
    };

  cfg = config.agentRoster;
  names = import ./runtime/names.nix;
  runtime = {
    inherit (names) state;
    controller = "${names.controller}.service";
    secrets = (import ./runtime/credentials.nix lib cfg).files;
    sockets = map (account: {
      inherit account;
      path = names.socketOf account;
    }) (lib.attrNames cfg._sockets);
    runners = lib.mapAttrsToList (_: agent: {
      agent = agent.name;
      unit = "${names.runnerOf agent.name}.service";
    }) cfg._runners;
  };
in
{
  environment.etc."agent-roster/host.json".text = builtins.toJSON {
    version = 1;
    inherit (config.agentRoster) host;
    agents = lib.mapAttrs' describe config.agentRoster._accounts;
    ${if cfg._runs then "runtime" else null} = runtime;
  };
}
