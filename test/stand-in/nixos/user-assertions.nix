# What nixos/modules/config/users-groups.nix refuses.
{
  config,
  lib,
  pkgs,
  ...
}:
let
  users = lib.attrValues config.users.users;
  groups = lib.attrValues config.users.groups;

  require = assertion: message: { inherit assertion message; };
  distinct = field: entries: lib.allUnique (lib.remove null (lib.catAttrs field entries));

  perUser =
    user:
    let
      hasSystemUid = user.uid != null && user.uid < 1000;
      isSystemUser = user.isSystemUser || (hasSystemUid && !user.isNormalUser);
      says = text: "users.users.${user.name} ${text}";
    in
    [
      (require (builtins.match "[a-zA-Z0-9_.][a-zA-Z0-9_.-]*" user.name != null) (says "has an invalid name"))
      (require (isSystemUser != user.isNormalUser) (says "needs exactly one of isSystemUser and isNormalUser"))
      (require (!(user.isNormalUser && hasSystemUid)) (says "is a normal user with a uid below 1000"))
      (require (lib.any (group: group.name == user.group) groups) (says "has an undefined primary group"))
    ]
    ++ map (
      shell:
      require (user.ignoreShellProgramCheck || user.shell != pkgs.${shell} || config.programs.${shell}.enable) (
        says "has the shell ${shell}, but programs.${shell}.enable is off"
      )
    ) [ "fish" "zsh" ];
in
{
  assertions = [
    (require (distinct "uid" users && distinct "gid" groups) "a uid or a gid is used twice")
  ]
  ++ lib.concatMap perUser users;
}
