"""Works out an IP network's range, its members and its parts."""

import re
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_interface, ip_network
from itertools import islice

from router_core.errors import BadArguments
from router_core.text.addresses import IPV4
from router_core.tools.builtin.optional_arguments import given, optional_text
from router_core.tools.tool import Arguments, Tool, parameters, text_parameter
from router_core.types import ToolSchema, TurnRequest

Network = IPv4Network | IPv6Network

_LISTED = 16
_MASK = r"(?i)\s*/\s*|\s+(?:(?:netmask|mask|маска)\s+)?"
_FORMS = 'Write it like "10.0.0.0/24", "10.0.0.5 255.255.255.0", "2001:db8::/64" or "/26".'


async def _run(arguments: Arguments, ask: TurnRequest) -> str:
    text, address = given(arguments, "network"), given(arguments, "address")
    new_prefix = arguments.get("new_prefix")
    if bare := re.fullmatch(rf"(?a)/? ?(\d{{1,3}}|(?=255\.){IPV4})", text):
        if not address:
            return _about_a_prefix(bare[1], new_prefix)
        text = f"{address}/{bare[1]}"
    network = _network(text)
    lines = [_membership(address, network)] if address else []
    if new_prefix and new_prefix != network.prefixlen:
        lines.append(_split(network, int(new_prefix)))
    return "\n".join([*lines, _about(network)])


def _network(text: str) -> Network:
    written = re.sub(_MASK, "/", text)
    try:
        network = ip_interface(written).network
    except ValueError:
        raise BadArguments(f'"{text}" is not a network. {_FORMS}') from None
    if "/" not in written:
        raise BadArguments(f'"{text}" has no prefix length or netmask. {_FORMS}')
    return network


def _about_a_prefix(mask: str, new_prefix: int | None) -> str:
    is_long = mask.isdigit() and int(mask) > 32
    network = _network(f"{'::' if is_long else '0.0.0.0'}/{mask}")
    text = f"An IPv{network.version} /{network.prefixlen} network has {_size(network)}."
    if not is_long:
        text += f" Netmask {network.netmask}, wildcard {network.hostmask}."
    if new_prefix and new_prefix != network.prefixlen:
        text = f"It splits into {_parts(network, int(new_prefix))}.\n{text}"
    return text


def _about(network: Network) -> str:
    first, last = _hosts(network)
    lines = [f"Network {network} has {_size(network)}."]
    if network.version == 6:
        return f"{lines[0]}\nAddresses: {network[0]} to {network[-1]}."
    lines.append(f"Netmask {network.netmask}, wildcard {network.hostmask}.")
    broadcast = f"broadcast {network[-1]}" if first else "no broadcast address"
    lines.append(f"Network address {network[0]}, {broadcast}.")
    return "\n".join([*lines, f"Hosts: {network[first]} to {network[last]}."])


def _hosts(network: Network) -> tuple[int, int]:
    """Returns the indexes of the first and last host. A /31 and a /32 reserve no address."""
    reserved = int(network.version == 4 and network.num_addresses > 2)
    return reserved, network.num_addresses - 1 - reserved


def _size(network: Network) -> str:
    if network.version == 6:
        return f"{network.num_addresses} addresses (2^{128 - network.prefixlen})"
    first, last = _hosts(network)
    if not last:
        return "1 address"
    return f"{last - first + 1} usable hosts ({network.num_addresses} addresses)"


def _membership(text: str, network: Network) -> str:
    try:
        other = ip_interface(text).network if "/" in text else ip_network(ip_address(text))
    except ValueError:
        raise BadArguments(f'"{text}" is not an IP address. Write it like "10.0.0.5".') from None
    if other.version != network.version or not other.overlaps(network):
        return f"No, {text} is not in {network}."
    if other.prefixlen < network.prefixlen:
        return f"No, {text} is not in {network}: it is larger and contains it, so they overlap."
    if other.num_addresses == 1 and _hosts(network)[0] and other[0] in (network[0], network[-1]):
        kind = "network" if other[0] == network[0] else "broadcast"
        return f"Yes, {text} is in {network}, but it is the {kind} address: no host can have it."
    return f"Yes, {text} is in {network}."


def _parts(network: Network, prefix: int) -> str:
    if not network.prefixlen < prefix <= network.max_prefixlen:
        raise BadArguments(
            f"new_prefix must be above {network.prefixlen} and at most {network.max_prefixlen}."
        )
    first = _network(f"{network[0]}/{prefix}")
    return f"{2 ** (prefix - network.prefixlen)} /{prefix} subnets, each with {_size(first)}"


def _split(network: Network, prefix: int) -> str:
    parts = _parts(network, prefix)
    listed = ", ".join(map(str, islice(network.subnets(new_prefix=prefix), _LISTED)))
    if 2 ** (prefix - network.prefixlen) > _LISTED:
        listed += f", and so on up to {_network(f'{network[-1]}/{prefix}')}"
    return f"{network} splits into {parts}: {listed}."


SUBNET = Tool(
    ToolSchema(
        "subnet",
        "IPv4 or IPv6 subnet calculator: netmask, broadcast, host range and number of hosts.",
        parameters(
            network=text_parameter('e.g. "192.168.1.0/26", or just "/26"', 100),
            address=optional_text("An IP address, to check whether it is in the network"),
            new_prefix={"type": "integer", "description": "To split it into subnets, e.g. 28"},
            optional=("address", "new_prefix"),
        ),
    ),
    _run,
    read_only=True,
)
