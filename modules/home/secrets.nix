# An agent's secrets by kind, each from its variable's name to its source.
# A name goes into shell code and file names as it is, so one that the rules refuse is left out.
lib: agent:
let
  isVariable = name: builtins.match "[A-Za-z_][A-Za-z0-9_]*" name != null;
  sources =
    key: isUsable:
    lib.filterAttrs (name: source: isVariable name && source != null && isUsable source) (
      lib.mapAttrs (_: secret: secret.${key}) agent.secrets
    );
in
{
  files = sources "file" (lib.hasPrefix "/");
  variables = sources "env" isVariable;
}
