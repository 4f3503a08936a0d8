# Twin of src/roster/rules/index.ts: the same rules, in the same order, with the same words.
let
  inherit (import ./finding.nix) withoutSecrets;

  rules = map import [
    ./rules/names.nix
    ./rules/sections.nix
    ./rules/delegation.nix
    ./rules/mediation.nix
    ./rules/accounts.nix
    ./rules/ssh-keys.nix
    ./rules/secrets.nix
    ./rules/secrets-in-text.nix
    ./rules/limits.nix
    ./rules/host-names.nix
    ./rules/folders.nix
    ./rules/git-identity.nix
    ./rules/mcp.nix
    ./rules/harnesses.nix
    ./rules/tier.nix
    ./rules/sessions.nix
    ./rules/providers.nix
    ./rules/notify.nix
    ./rules/characters.nix
  ];
in
roster: map withoutSecrets (builtins.concatMap (rule: rule roster) rules)
