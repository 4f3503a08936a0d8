# Who may log in. Twin of src/roster/rules/ssh-keys.ts.
let
  inherit (import ../finding.nix) eachEntry eachItem fieldError;
  inherit (import ../suggest.nix) suggester;
  inherit (import ../text.nix) quote;
  inherit (import ./public-key.nix) publicKeyFault;

  keys =
    agent: path: owner:
    eachItem (owner.sshKeys or [ ]) (
      at: key: fieldError "ssh-key" agent (path ++ [ "sshKeys" at ]) (publicKeyFault key)
    );
in
{ agents, humans, ... }:
let
  suggest = suggester (builtins.attrNames humans);

  loginFault =
    human:
    if !humans ? ${human} then
      "is ${quote human}, who is not in `humans`; ${suggest human}"
    else if humans.${human}.sshKeys or [ ] != [ ] then
      null
    else
      "is ${quote human}, who has no keys; add `sshKeys` to that entry of `humans`";
in
eachEntry humans (name: keys null [ "humans" name ])
++ eachEntry agents (
  name: agent:
  keys name [ ] agent
  ++ eachItem (agent.logins or [ ]) (at: human: fieldError "logins" name [ "logins" at ] (loginFault human))
)
