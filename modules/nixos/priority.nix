# The priorities of what we set on a user.
{
  # Stronger than the mkDefault with which NixOS sets a normal user's group and shell, weaker than the host.
  preferred = 900;
  # Stronger only than an option's own default.
  weakest = 1499;
}
