# Where an agent's files go.
lib:
let
  inherit (import ../lib/paths.nix) pathFault segments;
  fromSegments = list: "/" + lib.concatStringsSep "/" list;
  normalise = path: fromSegments (segments (toString path));
in
rec {
  inherit normalise;

  # Relative to the home.
  prompt = "Claude/PROMPT.md";
  key = ".ssh/id_ed25519";

  # The absolute path of a working directory. `~`, `~/x` and `x` lie in the home.
  resolve =
    home: path:
    normalise (if lib.hasPrefix "/" path then path else "${toString home}/${lib.removePrefix "~" path}");

  # An absolute path and every directory above it.
  lineage =
    path:
    let
      list = segments path;
    in
    lib.genList (depth: fromSegments (lib.take depth list)) (lib.length list + 1);

  # Whether a path is the directory, or lies below it.
  isWithin = path: directory: lib.elem directory (lineage path);

  # Why a directory cannot be deployed, or null.
  problem = pathFault;
}
