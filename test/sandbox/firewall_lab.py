"""Joins this network namespace to a second one, the agent's, and prints what that reaches after each firewall run."""
import json, socket, subprocess, sys

FAR = ["192.0.2.1", "2001:db8::1"]
TARGETS = [(kind, host, port) for host in FAR for kind, port in [("tcp", 8080), ("tcp", 443), ("udp", 53), ("udp", 8080)]]
OWN = [("tcp", "127.0.0.1", 3000), ("udp", "127.0.0.11", 40000), ("udp", "127.0.0.1", 53)]


def opened(kind, host):
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    return socket.socket(family, socket.SOCK_STREAM if kind == "tcp" else socket.SOCK_DGRAM)


def serve(kind, host, port):
    server = opened(kind, host)
    server.bind((host, port))
    if kind == "tcp":
        server.listen()
    return server


def reaches(kind, host, port):
    with opened(kind, host) as client:
        client.settimeout(3)
        try:
            client.connect((host, port))
            # A datagram that the firewall stops fails as it is sent.
            return client.send(b"x") == 1
        except OSError:
            return False


def sh(script):
    return subprocess.run(["sh", "-ec", script], check=True, stdout=subprocess.PIPE, text=True).stdout


if sys.argv[1] == "agent":
    print(flush=True)
    input()
    sh("ip link set lo up; ip link set near up; ip addr add 192.0.2.2/24 dev near")
    sh("ip addr add 2001:db8::2/64 dev near nodad")
    servers = [serve(*target) for target in OWN]
    steps = []
    for proxy in [None, FAR[0], FAR[0], FAR[1]]:
        if proxy:
            subprocess.run([sys.argv[2], proxy, "8080"], check=True)
        sh("ip neigh flush all")
        reached = ["%s %s %d" % target for target in TARGETS + OWN if reaches(*target)]
        steps.append({"reached": reached, "rules": sh("iptables -S; ip6tables -S")})
    print(json.dumps(steps))
else:
    command = ["unshare", "--net", sys.executable, __file__, "agent", sys.argv[1]]
    agent = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    agent.stdout.readline()
    sh(f"ip link add name far type veth peer name near netns {agent.pid}; ip link set far up")
    sh("ip addr add 192.0.2.1/24 dev far; ip addr add 2001:db8::1/64 dev far nodad")
    servers = [serve(*target) for target in TARGETS]
    print(agent.communicate("\n")[0])
