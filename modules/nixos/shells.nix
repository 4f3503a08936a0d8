# NixOS accepts zsh or fish as a login shell only when the system configures it too.
{ config, lib, ... }:
let
  enableIfUsed =
    shell:
    lib.mkIf (lib.any (agent: agent.shell == shell) (lib.attrValues config.agentRoster._accounts)) {
      enable = lib.mkDefault true;
    };
in
{
  programs.zsh = enableIfUsed "zsh";
  programs.fish = enableIfUsed "fish";
}
