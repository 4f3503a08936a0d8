# Every group that a user ends up in, whichever module put it there.
config: user:
builtins.filter (group: group.name == user.group || builtins.elem user.name group.members) (
  builtins.attrValues config.users.groups
)
