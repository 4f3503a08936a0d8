# Twin of src/roster/rules/notify.ts.
let
  inherit (builtins) head isAttrs isString;
  inherit (import ../finding.nix) fieldError;
  inherit (import ../text.nix) isOneLine startsWith;
  inherit (import ./secret-reference.nix) secretReference;

  commandFault =
    command: if command != [ ] && isOneLine (head command) then null else "needs a program, and then its arguments";

  addressFault =
    address:
    if startsWith "http://" address || startsWith "https://" address then
      null
    else
      "must be an address that starts with http:// or https://, or a secret's reference";
in
roster:
let
  command = roster.notify.command or null;
  webhook = roster.notify.webhook or null;
  path = [
    "notify"
    "webhook"
  ];
in
fieldError "notify" null [ "notify" "command" ] (if command == null then null else commandFault command)
++ (if isString webhook then fieldError "notify" null path (addressFault webhook) else [ ])
++ (if isAttrs webhook then secretReference null path webhook else [ ])
