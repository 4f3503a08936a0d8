# The priority of what we set on a user: stronger than the mkDefault with which NixOS sets
# a normal user's group and shell, weaker than the host.
900
