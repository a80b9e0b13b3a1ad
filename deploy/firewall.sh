#!/bin/sh
# Lets the network namespace that it runs in reach the proxy and its own loopback, and nothing else: not even DNS.
# Run it in the agent's container, never on the host. A second run replaces the first one's rules.
set -eu

fail() {
  echo "$1 Usage: firewall.sh PROXY_ADDRESS PROXY_PORT" >&2
  exit 2
}

[ $# -eq 2 ] || fail "It takes two arguments."
address=$1 port=$2
case $port in '' | *[!0-9]*) fail "The port must be a number." ;; esac
case $address in
  *[!0-9a-fA-F:.]*) fail "Give the proxy's IP address, since the agent will have no DNS." ;;
  *:*) family=ip6tables ;;
  *[!0-9.]* | '') fail "Give the proxy's IP address, since the agent will have no DNS." ;;
  *) family=iptables ;;
esac

rules() {
  echo '*filter'
  echo ':CRABTRAP - [0:0]'
  [ "$1" != "$family" ] || echo "-A CRABTRAP -d $address -p tcp --dport $port -j ACCEPT"
  if [ "$1" = iptables ]; then
    # Docker's resolver is on loopback, and its port has been rewritten by the time that these rules see a packet.
    echo '-A CRABTRAP -d 127.0.0.11 -j REJECT'
  elif [ "$family" = ip6tables ]; then
    echo '-A CRABTRAP -p icmpv6 --icmpv6-type neighbour-solicitation -j ACCEPT'
    echo '-A CRABTRAP -p icmpv6 --icmpv6-type neighbour-advertisement -j ACCEPT'
  fi
  echo '-A CRABTRAP -p udp --dport 53 -j REJECT'
  echo '-A CRABTRAP -p tcp --dport 53 -j REJECT --reject-with tcp-reset'
  echo '-A CRABTRAP -o lo -j ACCEPT'
  echo '-A CRABTRAP -p tcp -j REJECT --reject-with tcp-reset'
  echo '-A CRABTRAP -j REJECT'
  "$1" -w -C OUTPUT -j CRABTRAP 2>/dev/null || echo '-I OUTPUT -j CRABTRAP'
  echo COMMIT
}

# Each family's rules change in one step, so there is no moment without them.
rules iptables | iptables-restore -w --noflush
# A kernel without IPv6 has no such tables.
[ ! -e /proc/net/if_inet6 ] || rules ip6tables | ip6tables-restore -w --noflush
