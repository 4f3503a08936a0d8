# Puts the public half of each agent's own key where an operator can read it without entering the home.
{
  config,
  lib,
  pkgs,
  ...
}:
let
  jobs = import ./root-jobs.nix { inherit lib pkgs; };
  inherit (import ./places.nix) publicKeys;
  inherit (import ../home/paths.nix lib) key;

  accounts = lib.filterAttrs (_: import ../home/has-key.nix) config.agentRoster._accounts;
  homeServices = lib.attrValues (builtins.intersectAttrs accounts config.agentRoster._homeServices);

  publish =
    account:
    "publish ${
      lib.escapeShellArgs [
        account
        "${config.users.users.${account}.home}/${key}"
        "${publicKeys}/${account}.pub"
      ]
    }";

  script =
    jobs.script "agent-roster-keys"
      {
        files = [ ./public-keys.sh ];
        programs = [
          pkgs.openssh
          pkgs.util-linux
        ];
      }
      ''
        install --directory --mode 755 ${publicKeys}
        rm --force ${publicKeys}/*.pub
        ${lib.concatMapStringsSep "\n" publish (lib.attrNames accounts)}
      '';
in
{
  systemd.services = lib.mkIf (accounts != { }) {
    agent-roster-keys = jobs.service "Publish each agent's public key" script // {
      after = map (service: "${service}.service") homeServices;
    };
  };
}
