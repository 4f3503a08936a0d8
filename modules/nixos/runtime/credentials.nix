# The controller cannot read root's files, so systemd hands it a copy of each secret that its settings name.
lib: cfg:
let
  names = import ./names.nix;

  # By the name of its credential, each setting that may name a file.
  paths = {
    notify-webhook = [ "notify" "webhook" "file" ];
    store-postgres = [ "store" "postgres" "file" ];
  };

  # LoadCredential has no quoting. Any other path is left for the controller to open, or to complain of.
  isPlain = file: file != null && builtins.match "/[^[:cntrl:]]*[^[:cntrl:] \\]" file != null;
  given = lib.filterAttrs (_: isPlain) (lib.mapAttrs (_: path: lib.attrByPath path null cfg) paths);

  copies = lib.foldlAttrs (
    all: name: _:
    all // lib.setAttrByPath paths.${name} "${names.credentials}/${name}"
  ) { } given;
in
{
  files = lib.attrValues given;
  load = lib.mapAttrsToList (name: file: "${name}:${lib.replaceStrings [ "%" ] [ "%%" ] file}") given;
  # The same settings, naming the copies.
  settings = lib.recursiveUpdate (builtins.intersectAttrs copies cfg) copies;
}
