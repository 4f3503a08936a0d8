# Twin of src/roster/paths.ts.
let
  inherit (builtins)
    any
    elem
    filter
    isString
    split
    stringLength
    ;
  inherit (import ./text.nix) hasAnyControl startsWith;
in
rec {
  segments =
    path: filter (segment: isString segment && segment != "" && segment != ".") (split "/" path);

  pathFault =
    path:
    if stringLength path > 4000 || any (segment: stringLength segment > 255) (segments path) then
      "is too long for a path"
    else if hasAnyControl path then
      "contains a line break or another control character"
    else if elem ".." (segments path) then
      ''contains "..". Write the path that it leads to''
    else if startsWith "~" path && path != "~" && !startsWith "~/" path then
      ''starts with "~" but not with "~/". Write an absolute path''
    else
      null;

  absolutePathFault =
    path: if startsWith "/" path then pathFault path else ''is not an absolute path; start it with "/"'';
}
