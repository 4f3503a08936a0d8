# Under standalone home-manager, the home is the whole host.
{ config, lib, ... }:
let
  cfg = config.agentRoster;
in
{
  imports = [ ./. ];

  agentRoster = {
    _residents = lib.optional (cfg._agent != null) cfg._agent;
    _host = cfg._deployed;
  };
}
