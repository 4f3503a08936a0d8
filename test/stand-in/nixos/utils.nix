# After nixos/lib/utils.nix.
{ lib, ... }:
let
  escapeByte =
    byte:
    if byte == "/" then
      "-"
    else if builtins.match "[A-Za-z0-9:_.]" byte != null then
      byte
    else
      lib.strings.escapeC [ byte ] byte;

  escapeSystemdExecArg = word: lib.replaceStrings [ "%" "$" ] [ "%%" "$$" ] (builtins.toJSON "${word}");
in
{
  _module.args.utils = {
    inherit escapeSystemdExecArg;
    escapeSystemdExecArgs = lib.concatMapStringsSep " " escapeSystemdExecArg;
    escapeSystemdPath = path: lib.stringAsChars escapeByte (lib.removePrefix "/" path);
    toShellPath =
      shell: if lib.isDerivation shell then "/run/current-system/sw${shell.shellPath}" else shell;
  };
}
