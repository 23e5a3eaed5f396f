"""Routers made of network namespaces, and packets through them. agent.py follows this file.

Each port of a router is one end of a veth pair. The other end stays in this process's own
namespace, where frames are written and read. Nothing connects either to the machine's network.
"""

import ctypes
import ipaddress
import itertools
import os
import select
import socket
import struct
import subprocess

MAC = "02:00:00:00:00:01"
TAG = b"standpat"
ICMP, TCP, UDP, ICMPV6 = 1, 6, 17, 58

# Any address may come from any port, and every rejected packet is answered.
SETTINGS = {
    "ipv4/ip_forward": "1",
    "ipv6/conf/all/forwarding": "1",
    "ipv4/conf/all/rp_filter": "0",
    "ipv4/conf/default/rp_filter": "0",
    "ipv4/icmp_ratemask": "0",
    "ipv6/icmp/ratemask": "",
    "ipv6/conf/default/accept_dad": "0",
}

numbers = itertools.count()


def isolate():
    """Leaves the machine's network, and takes a /run of its own, so that all namespaces end with this process."""
    os.unshare(os.CLONE_NEWNET | os.CLONE_NEWNS)
    mount, recursively_private = ctypes.CDLL(None, use_errno=True).mount, 1 << 14 | 1 << 18
    if mount(None, b"/", None, recursively_private, None) or mount(b"tmpfs", b"/run", b"tmpfs", 0, None):
        raise OSError(ctypes.get_errno(), "cannot mount a private /run")


def ip(options, *commands):
    subprocess.run(["ip", *options, "-batch", "-"], input="\n".join(commands), text=True, check=True)


class Namespace:
    """A router that sends whatever enters it out at a chosen device."""

    def __init__(self):
        self.name, self.wires = "router%d" % next(numbers), {}
        ip([], "netns add " + self.name)
        self.run("sh", "-ec", "\n".join("echo %s >/proc/sys/net/%s" % (v, k) for k, v in SETTINGS.items()))
        ip(["-n", self.name], "link set lo up", "address add 169.254.0.1/32 dev lo scope global")
        self.in_both_families("rule add priority 1 iif lo table main", "rule add priority 2 table 2")

    def run(self, *command):
        return subprocess.run(["ip", "netns", "exec", self.name, *command], check=True, stdout=subprocess.PIPE, text=True).stdout

    def in_both_families(self, *commands):
        for family in "-4", "-6":
            ip(["-n", self.name, family], *commands)

    def plug(self, device):
        wire = "wire%d" % next(numbers)
        ip([], f"link add {wire} up type veth peer name {device} address {MAC} netns {self.name}")
        ip(["-n", self.name], f"link set {device} arp off up")
        self.wires[device] = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
        self.wires[device].bind((wire, socket.ETH_P_ALL))

    def send(self, enter, leave, packets, keep):
        """Returns allow for a packet that comes out, reject for one that an ICMP error brings back, or else deny.

        The router then forgets their connections, unless keep is set.
        """
        self.in_both_families(f"route replace default dev {leave} table 2", f"route replace default dev {enter}")
        meaning = {self.wires[leave]: "allow", self.wires[enter]: "reject"}
        heard, tags, tracked = {}, [], set()

        def listen(seconds):
            while wires := select.select(meaning, [], [], seconds)[0]:
                for wire in wires:
                    heard[wire.recv(2048).partition(TAG)[2]] = meaning[wire]

        for packet in packets:
            source, destination = end(packet["source"]), end(packet["destination"])
            if (destination[0], source[0]) in tracked:  # It could pass as the reply to an earlier packet.
                self.run("conntrack", "--flush")
                tracked.clear()
            tracked.add((source[0], destination[0]))
            tags.append(b"%08d" % next(numbers))
            self.wires[enter].send(frame(packet["protocol"], source, destination, TAG + tags[-1]))
            listen(0)
        listen(0.05)  # The kernel forwards within send, unless it is very busy.
        if not keep:
            self.run("conntrack", "--flush")
        return [heard.get(tag, "deny") for tag in tags]

    def tracked(self):
        """Returns conntrack's list of the connections that the router remembers."""
        return "".join(self.run("conntrack", "--dump", "--family", family) for family in ("ipv4", "ipv6"))


def end(text):
    address, _, port = text.rpartition(":")
    return ipaddress.ip_address(address.strip("[]")), int(port)


def with_checksum(data, offset, covered=b""):
    """Fills in the Internet checksum of covered and data, whose lengths are even."""
    rest = int.from_bytes(covered + data) % 0xFFFF
    return data[:offset] + (0xFFFF - rest).to_bytes(2) + data[offset + 2 :]


def frame(protocol, source, destination, payload):
    """Returns a SYN, a datagram, an echo request, or for any other protocol just a payload."""
    version, addresses = source[0].version, source[0].packed + destination[0].packed
    ports = struct.pack("!HH", source[1], destination[1])
    if protocol == TCP:
        header, offset = ports + struct.pack("!IIBBHHH", 1, 0, 5 << 4, 2, 0xFFFF, 0, 0), 16
    elif protocol == UDP:
        header, offset = ports + struct.pack("!HH", 8 + len(payload), 0), 6
    elif (version, protocol) in ((4, ICMP), (6, ICMPV6)):
        header, offset = struct.pack("!BBHHH", 8 if version == 4 else 128, 0, 0, 1, 1), 2
    else:
        header, offset = bytes(8), 2
    body = header + payload
    pseudo_header = addresses + struct.pack("!HH", protocol, len(body))
    body = with_checksum(body, offset, pseudo_header if version == 6 or protocol in (TCP, UDP) else b"")

    if version == 4:
        header = with_checksum(struct.pack("!BBHIBBH", 0x45, 0, 20 + len(body), 0, 64, protocol, 0) + addresses, 10)
    else:
        header = struct.pack("!IHBB", 6 << 28, len(body), protocol, 64) + addresses
    ethertype = b"\x08\x00" if version == 4 else b"\x86\xdd"
    return bytes.fromhex(MAC.replace(":", "")) + b"\x02\0\0\0\0\x02" + ethertype + header + body
