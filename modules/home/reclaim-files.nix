# One replaced file, such as an installer's ~/.bashrc, would stop the activation and so keep the old prompt.
# Only for an account that the roster made: elsewhere such a file is a person's, and home-manager's refusal stands.
{ lib, ... }:
{
  home.activation.agentRosterReclaim = lib.hm.dag.entryBefore [ "checkLinkTargets" ] ''
    source ${./make-room.sh}
    while IFS= read -r -d "" managedFile; do
      makeRoomFor "$managedFile"
    done < <(find "$newGenPath/home-files/" \( -type f -o -type l \) -printf '%P\0')
  '';
}
