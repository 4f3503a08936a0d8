# Twin of src/roster/finding.ts, with the loops that the rules share.
let
  inherit (builtins)
    attrNames
    concatLists
    concatMap
    elemAt
    genList
    length
    ;

  problem = severity: rule: agent: path: message: {
    inherit
      rule
      severity
      agent
      path
      message
      ;
  };
in
{
  error = problem "error";
  warning = problem "warning";

  when = condition: finding: if condition then [ finding ] else [ ];
  eachEntry = set: f: concatMap (key: f key set.${key}) (attrNames set);
  eachItem = list: f: concatLists (genList (at: f at (elemAt list at)) (length list));
}
