"""The addresses at which phones can reach this machine."""

import ipaddress
import re

import ifaddr

EVERY_INTERFACE = "0.0.0.0"

# Containers, virtual machines and VPNs have addresses that no phone in the hall can reach.
_VIRTUAL = re.compile(
    r"^(docker|br-|veth|virbr|lx[cd]br|cni|podman|vbox|vmnet|u?tun|tap|wg|zt|ppp)"
    r"|virtualbox|vmware|hyper-v|wsl|vpn|tailscale|zerotier|wireguard",
    re.IGNORECASE,
)
_LIKELIEST_FIRST = [ipaddress.ip_network(text) for text in ("192.168.0.0/16", "10.0.0.0/8", "172.16.0.0/12")]


def lan_addresses() -> list[str]:
    """IPv4 addresses, likeliest first; none without a network. From the interfaces, as a hall has no route out."""
    ranked = []
    for adapter in ifaddr.get_adapters():
        virtual = bool(_VIRTUAL.search(adapter.nice_name))
        for address in (ipaddress.ip_address(ip.ip) for ip in adapter.ips if isinstance(ip.ip, str)):
            if not (address.is_loopback or address.is_unspecified):
                outside = [address not in network for network in _LIKELIEST_FIRST]
                ranked.append(((virtual, address.is_link_local, outside), str(address)))
    return list(dict.fromkeys(address for _, address in sorted(ranked)))


def reachable_hosts(host: str) -> list[str]:
    """What to put in links, and in the certificate, for a server listening on `host`. Never empty."""
    return (lan_addresses() or ["127.0.0.1"]) if host in (EVERY_INTERFACE, "::") else [host]
