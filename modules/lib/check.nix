# Twin of src/roster/rules/index.ts: the same rules, in the same order, with the same words.
let
  rules = map import [
    ./rules/names.nix
    ./rules/sections.nix
    ./rules/delegation.nix
    ./rules/mediation.nix
    ./rules/accounts.nix
    ./rules/characters.nix
  ];
in
roster: builtins.concatMap (rule: rule roster) rules
