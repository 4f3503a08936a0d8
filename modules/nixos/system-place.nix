# Whether NixOS needs a path for itself, or others use it too, so that no agent may own it.
# This adds to the list by which the roster's rule judges a shared folder.
lib: path:
let
  inherit (import ../home/paths.nix lib) isWithin;
  system = lib.importJSON ../lib/rules/system-folders.json;
  words = lib.splitString " ";

  itself = system.itself ++ words "/media /mnt /opt /srv /var/cache /var/db /var/spool";
  whole =
    system.whole
    ++ words "lib lib64 run tmp var/empty var/lock var/run var/tmp"
    ++ words "var/lib/agent-roster var/lib/agent-roster-controller var/lib/nixos var/lib/private var/lib/systemd";
in
lib.elem path itself || lib.any (folder: isWithin path "/${folder}") whole
