# The first process in the inner sandbox. It checks that the sandbox holds, runs the command, and reports to the bridge.
# It needs no program but bash. Its arguments are in a file, so that `ps` and `pkill -f` do not take it for the command:
# pairs of a check and a path, then --, then the command.
mapfile -d '' arguments <"$0.arguments"
set -- "${arguments[@]}"
exec {bridge}<>"/dev/tcp/127.0.0.1/$CRABTRAP_PORT" || exit
unset CRABTRAP_PORT
report() { printf '%s\n' "$*" >&"$bridge"; exit; }

(($$ == 1)) || report fault "other processes are in sight"
status=$(</proc/self/status)
[[ $status == *CapEff:?0000000000000000* && $status == *NoNewPrivs:?1* ]] || report fault "it has privileges"
[[ $status == *Seccomp:?2* ]] || report fault "system calls are not filtered"
[[ $(</proc/net/route) != *$'\n'* ]] || report fault "it has a route to a network"
while [[ $1 != -- ]]; do
  case $1 in
    hidden) [[ ! -e $2 ]] || report fault "$2 is in sight" ;;
    read-only) [[ ! -w $2 ]] || report fault "$2 can be changed" ;;
  esac
  shift 2
done
shift
type -P -- "$1" >/dev/null || report missing "$1"
echo ready >&"$bridge"
read -r <&"$bridge" || exit

# Chromium trusts only its own database. certutil runs in here, since the command may have altered that database.
nss=$HOME/.pki/nssdb ca=/run/crabtrap/trust-ca.pem
if type -P certutil >/dev/null && [[ ! -f $nss/crabtrap.pem || $(<"$nss/crabtrap.pem") != "$(<"$ca")" ]]; then
  mkdir -p "$nss" && certutil -d "sql:$nss" -A -t C,, -n crabtrap -i "$ca" && cp -f "$ca" "$nss/crabtrap.pem"
fi </dev/null &>/dev/null

# An interactive shell, as the command, cannot hand the terminal back as it exits: `dash -i` says so, and exits with 2.
# Signals for the whole process group reach the command by themselves. bash's remarks on how it died are not wanted.
trap : INT QUIT TERM HUP USR2
exec {errors}>&2 2>/dev/null
(
  command=$BASHPID
  (
    trap '' INT QUIT TERM HUP USR2
    while read -r signal <&"$bridge"; do kill -s "$signal" "$command"; done >/dev/null {errors}>&- &
  )
  exec -- "$@" 2>&"$errors" {errors}>&- {bridge}>&-
)
report code $?
