# What neither the controller nor a coding session has any use for.
{
  NoNewPrivileges = true;
  CapabilityBoundingSet = "";
  ProtectSystem = "strict";
  PrivateTmp = true;
  PrivateDevices = true;
  ProtectProc = "invisible";
  ProtectControlGroups = true;
  ProtectKernelModules = true;
  LockPersonality = true;
  RestrictRealtime = true;
  # The C library asks the kernel for the host's addresses over netlink.
  RestrictAddressFamilies = "AF_UNIX AF_INET AF_INET6 AF_NETLINK";
  SystemCallErrorNumber = "EPERM";
}
