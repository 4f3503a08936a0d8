# Twin of src/roster/rules/mcp.ts.
let
  inherit (builtins)
    any
    attrNames
    isString
    listToAttrs
    replaceStrings
    ;
  inherit (import ../finding.nix)
    eachEntry
    eachItem
    fieldError
    warning
    when
    ;
  inherit (import ../suggest.nix) suggester;
  inherit (import ../text.nix)
    fits
    holdsAny
    isOneLine
    quote
    startsWith
    ;
  inherit (import ./secret-reference.nix) secretReference variableFault;

  fault = fieldError "mcp" null;

  nameFault =
    name:
    if fits 32 "[A-Za-z0-9]+([_-][A-Za-z0-9]+)*" name then
      null
    else
      ''is not a server's name; use at most 32 letters and digits, with single "-" or "_" between them'';

  headerFault = name: if fits 64 "[A-Za-z0-9_.-]+" name then null else "is not a header's name";

  holdsReference = holdsAny [
    "\${"
    "{env:"
    "{file:"
  ];

  textFault =
    text:
    if text != null && holdsReference text then
      ''holds a reference that only some harnesses expand; give the whole value in `env` or `headers` as { env: "NAME" } or { file: "/path" }''
    else
      null;

  kindFault =
    {
      command ? null,
      args ? null,
      env ? { },
      url ? null,
      headers ? { },
      ...
    }:
    if (command == null) == (url == null) then
      "needs exactly one of `command` and `url`"
    else if url == null && !isOneLine command then
      "needs a `command` of one line"
    else if url == null then
      (if headers != { } then "has a `command`, so it takes no `headers`" else null)
    else if !startsWith "http://" url && !startsWith "https://" url then
      "needs a `url` that starts with http:// or https://"
    else if (args != null && args != [ ]) || env != { } then
      "has a `url`, so it takes no `args` or `env`"
    else
      null;

  values =
    path: set: keyFault:
    eachEntry set (
      key: value:
      let
        at = path ++ [ key ];
      in
      fault at (keyFault key) ++ (if isString value then fault at (textFault value) else secretReference null at value)
    );

  servers =
    all:
    let
      spelling = replaceStrings [ "-" ] [ "_" ];
      firsts = listToAttrs (
        map (name: {
          name = spelling name;
          value = name;
        }) (attrNames all)
      );
    in
    eachEntry all (
      name: server:
      let
        path = [
          "mcpServers"
          name
        ];
        first = firsts.${spelling name};
        clash = if first == name then null else "is the same as ${quote first} to a harness; rename one of them";
        args = if server.args or null == null then [ ] else server.args;
      in
      fault path (if nameFault name != null then nameFault name else clash)
      ++ fault path (kindFault server)
      ++ fault (path ++ [ "command" ]) (textFault (server.command or null))
      ++ eachItem args (at: arg: fault (path ++ [ "args" ] ++ [ at ]) (textFault arg))
      ++ fault (path ++ [ "url" ]) (textFault (server.url or null))
      ++ values (path ++ [ "env" ]) (server.env or { }) variableFault
      ++ values (path ++ [ "headers" ]) (server.headers or { }) headerFault
    );
in
{
  mcpServers ? { },
  agents,
  ...
}:
let
  suggest = suggester (attrNames mcpServers);

  use =
    name: tools: at: server:
    let
      path = [
        "mcp"
        at
      ];
      whole = "mcp__${server}";
      isOfServer = tool: tool == whole || tool == "mcp__*" || startsWith "${whole}__" tool;
    in
    if !mcpServers ? ${server} then
      fieldError "mcp" name path "is ${quote server}, which is not in `mcpServers`; ${suggest server}"
    else
      when (tools != null && !any isOfServer tools) (
        warning "mcp" name path
          "${quote name} may use no tool of its server ${quote server}; add ${quote whole} to its `tools`"
      );
in
servers mcpServers ++ eachEntry agents (name: agent: eachItem (agent.mcp or [ ]) (use name (agent.tools or null)))
