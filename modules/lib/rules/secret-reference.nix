# Twin of src/roster/rules/secret-reference.ts.
let
  inherit (import ../finding.nix) fieldError;
  inherit (import ../paths.nix) absolutePathFault segments;
  inherit (import ../text.nix) fits startsWith;

  # Using a Nix path copies the file into the store.
  isInStore =
    file:
    builtins.isPath file || startsWith "nix/store/" "${builtins.concatStringsSep "/" (segments file)}/";

  fileFault =
    file:
    if isInStore file then
      ''is in the Nix store, which every local user can read; name a file that exists only at run time, such as "/run/secrets/name"''
    else
      absolutePathFault file;
in
rec {
  variableFault =
    name:
    if fits 128 "[A-Za-z_][A-Za-z0-9_]*" name then
      null
    else
      ''is not a variable's name; use at most 128 of A-Z, a-z, 0-9 and "_", not starting with a digit'';

  secretReference =
    agent: path:
    {
      file ? null,
      env ? null,
      ...
    }:
    if env == null && file != null then
      fieldError "secret" agent (path ++ [ "file" ]) (fileFault file)
    else if file == null && env != null then
      fieldError "secret" agent (path ++ [ "env" ]) (variableFault env)
    else
      fieldError "secret" agent path "needs exactly one of `file` and `env`";
}
