# Programs that only the host tests need.
_pkgs: { }
