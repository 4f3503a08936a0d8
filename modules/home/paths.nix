# Where an agent's files go.
lib:
let
  segments = path: lib.filter (segment: segment != "" && segment != ".") (lib.splitString "/" path);
  fromSegments = list: "/" + lib.concatStringsSep "/" list;
  normalise = path: fromSegments (segments (toString path));
in
{
  inherit normalise;

  # Relative to the home.
  prompt = "Claude/PROMPT.md";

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

  # Why a working directory cannot be deployed, or null.
  problem =
    path:
    if lib.stringLength path > 4000 || lib.any (segment: lib.stringLength segment > 255) (segments path) then
      "is too long for a path"
    else if lib.length (builtins.split "[[:cntrl:]]" path) > 1 then
      "contains a line break or another control character"
    else if lib.elem ".." (segments path) then
      ''contains "..". Write the path that it leads to''
    else if lib.hasPrefix "~" path && path != "~" && !lib.hasPrefix "~/" path then
      ''starts with "~" but not with "~/". Write an absolute path''
    else
      null;
}
