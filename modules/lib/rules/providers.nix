# Twin of src/roster/rules/providers.ts.
let
  inherit (builtins) attrNames attrValues elem;
  inherit (import ../finding.nix) eachEntry fieldError;
  inherit (import ../suggest.nix) suggester;
  inherit (import ../text.nix)
    fits
    isOneLine
    quote
    startsWith
    ;
  inherit (import ./secret-reference.nix) secretReference;

  builtIn = builtins.fromJSON (builtins.readFile ./built-in-providers.json);
  fault = fieldError "provider" null;

  nameFault =
    name:
    if name == "native" then
      "stands for the harness's own provider; choose another name"
    else if fits 32 "[a-z][a-z0-9-]*" name then
      null
    else
      ''is not a provider's name; use at most 32 of a-z, 0-9 and "-", starting with a letter'';

  addressFault =
    address:
    if address == null || fits 500 "https?://[][A-Za-z0-9._~:%-][][A-Za-z0-9._~:/%-]*" address then
      null
    else
      "must be an address that starts with http:// or https://, with no user, query or fragment";

  modelFault =
    model:
    if model == null || (isOneLine model && !startsWith "-" model) then
      null
    else
      ''must be one line that does not start with "-"'';

  definition =
    name:
    {
      endpoints ? null,
      key ? null,
      model ? null,
      ...
    }:
    let
      path = [
        "providers"
        name
      ];
      addresses = if endpoints == null then builtIn.${name}.endpoints or { } else endpoints;
      hasNone = builtins.all isNull (attrValues addresses);
    in
    fault path (nameFault name)
    ++ fault path (if hasNone then "needs `endpoints`, with one of `chat`, `responses` and `messages`" else null)
    ++ eachEntry addresses (api: address: fault (path ++ [ "endpoints" ] ++ [ api ]) (addressFault address))
    ++ (if key == null then [ ] else secretReference null (path ++ [ "key" ]) key)
    ++ fault (path ++ [ "model" ]) (modelFault model);
in
{
  providers ? { },
  provider ? null,
  agents,
  ...
}:
let
  known = attrNames (builtIn // providers // { native = { }; });
  suggest = suggester known;

  use =
    agent: name:
    if name == null || elem name known then
      [ ]
    else
      fieldError "provider" agent [ "provider" ] "is ${quote name}, which is not in `providers`; ${suggest name}";
in
eachEntry providers definition ++ use null provider ++ eachEntry agents (name: agent: use name (agent.provider or null))
