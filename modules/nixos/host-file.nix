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
in
{
  environment.etc."agent-roster/host.json".text = builtins.toJSON {
    version = 1;
    inherit (config.agentRoster) host;
    agents = lib.mapAttrs' describe config.agentRoster._accounts;
  };
}
