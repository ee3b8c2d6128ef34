"""The values that flags take. Each function reads one, or says what it should be."""

import re
from argparse import ArgumentTypeError
from contextlib import suppress
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from math import inf


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a whole number, 1 or more")
    return int(text)


def port(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**16:
        raise ArgumentTypeError(f"{text!r} is not a port, from 0 to 65535")
    return int(text)


def host(text: str) -> IPv4Address | IPv6Address:
    with suppress(ValueError):
        return ip_address("127.0.0.1" if text == "localhost" else text)
    raise ArgumentTypeError(f"{text!r} is not an IP address")


def network(text: str) -> IPv4Network | IPv6Network:
    with suppress(ValueError):
        return ip_network(text)
    raise ArgumentTypeError(f"{text!r} is not an address, or a network such as 192.0.2.0/24")


def costs(text: str) -> tuple[float, ...]:
    with suppress(ValueError):
        pair = tuple(map(float, text.split(":")))
        if len(pair) == 2 and all(0 < cost < inf for cost in pair):
            return pair
    raise ArgumentTypeError(f"{text!r} is not two positive numbers, such as 1:5")


def class_name(text: str) -> str:
    if not text.strip():
        raise ArgumentTypeError("a class cannot be blank")
    return text.strip()


def share(text: str) -> float:
    try:
        value = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        value = 0
    if not 0 < value < 1:
        raise ArgumentTypeError(f"{text!r} is not a rate such as 0.001 or 0.1%")
    return value


def size(text: str) -> int:
    found = re.fullmatch(r"(\d+(?:\.\d+)?) ?([KMGT])(I?)B?", text.strip().upper())
    if not found or not float(found[1]):
        raise ArgumentTypeError(f"{text!r} is not a size such as 500MB or 2GB")
    return int(float(found[1]) * (1024 if found[3] else 1000) ** ("KMGT".index(found[2]) + 1))
