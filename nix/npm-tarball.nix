# Downloads one npm package. package-lock.json names no registry, so npm's own default or the user's setting applies.
{
  cacert,
  lib,
  nodejs_24,
  runCommand,
}:
{
  name,
  version,
  integrity,
}:
runCommand (lib.strings.sanitizeDerivationName "npm-${name}-${version}.tgz")
  {
    nativeBuildInputs = [ nodejs_24 ];
    outputHash = integrity;
    outputHashMode = "flat";
    preferLocalBuild = true;
    impureEnvVars = lib.fetchers.proxyImpureEnvVars ++ [
      "NPM_CONFIG_REGISTRY"
      "npm_config_registry"
    ];
  }
  ''
    export HOME=$TMPDIR

    # The user's certificates may lie outside the sandbox.
    certificates=''${NIX_SSL_CERT_FILE:-}
    [ -r "$certificates" ] || certificates=${cacert}/etc/ssl/certs/ca-bundle.crt

    npm pack --cafile "$certificates" --no-progress --no-update-notifier --loglevel error ${lib.escapeShellArg "${name}@${version}"}
    mv ./*.tgz $out
  ''
