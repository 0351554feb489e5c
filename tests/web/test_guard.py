from ipaddress import ip_address

import pytest

from router_core.errors import InputError, Rejected
from router_core.settings import load_settings
from router_core.text.fences import without_images
from router_core.web.guard import checked_url, is_plainly_private, is_public, may_connect
from router_core.web.links import address_at_start, links_in

NOT_PUBLIC = """
    127.0.0.1 127.255.0.9 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.7.7 100.64.0.1 198.18.0.5
    192.0.0.8 192.0.2.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 fe80::1 fd00::1 fec0::1 ff02::1
    ff0e::1 ::ffff:127.0.0.1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:a00:1::
    2001::1 2001:db8::1
"""


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_an_address_that_is_not_public(address):
    assert not is_public(ip_address(address))


@pytest.mark.parametrize(
    "address", ["93.184.0.1", "2a00:1::1", "::ffff:9.0.0.1", "64:ff9b::9.0.0.1"]
)
def test_a_public_address(address):
    assert is_public(ip_address(address))


@pytest.mark.parametrize(
    ("allowed", "link", "address", "may"),
    [
        ("wiki.lan", "http://WIKI.lan./x", "10.0.0.5", True),
        ("wiki.lan", "http://wiki.lan.example.org", "10.0.0.5", False),
        ("http://wiki.lan:8080/", "http://wiki.lan:8080", "10.0.0.5", True),
        ("wiki.lan:8080", "http://wiki.lan", "10.0.0.5", False),
        ("10.0.0.5, 198.18.0.0/15", "https://example.org", "198.19.0.1", True),
        ('["10.0.0.7/24"]', "http://nas", "::ffff:10.0.0.9", True),
        ("10.0.0.0/24", "http://nas", "10.0.1.1", False),
        ("fd00::/8 [::1]:81", "http://nas:81", "::1", True),
        ("[::1]:80,[::2]", "http://nas", "::2", True),
        ("вики.рф", "http://вики.рф", "10.0.0.5", True),
    ],
)
def test_the_owners_list_opens_only_what_it_names(configure, allowed, link, address, may):
    configure(web_allow=allowed)
    assert may_connect(checked_url(link), ip_address(address), load_settings().web_allow) is may


@pytest.mark.parametrize("entry", ["10.0.0.0/40", "10.0.0", "*.lan", "wiki.lan/docs", "nas:port"])
def test_a_slip_in_the_owners_list_is_named(configure, entry):
    configure(web_allow=f"nas.lan,{entry}")
    with pytest.raises(InputError, match=r"STRELKA_WEB_ALLOW.*is no host or network"):
        load_settings()


@pytest.mark.parametrize("typed", ["searx.lan:8888", "http://searx.lan:8888/search?q=<query>"])
def test_the_search_server_may_be_given_by_its_search_page(configure, typed):
    configure(search_url=typed)
    assert load_settings().search_url.get_secret_value() == "http://searx.lan:8888"


@pytest.mark.parametrize("link", ["ftp://example.org/a", "file:///tmp/a", "gopher://example.org"])
def test_only_http_and_https(link):
    with pytest.raises(Rejected, match=r"web\.scheme"):
        checked_url(link)


@pytest.mark.parametrize(
    "link", ["http://", "http://a:0", "http://a:70000", "http://[::1", "http://xn--a"]
)
def test_a_malformed_address(link):
    with pytest.raises(Rejected, match=r"web\.malformed"):
        checked_url(link)


def test_a_private_name_is_known_without_resolving_it():
    links = ("http://nas:5000", "http://pve.lan", "http://10.0.0.1", "http://[::1]", "example.org")
    found = [is_plainly_private(checked_url(each), ()) for each in links]
    assert found == [True, True, True, True, False]


@pytest.mark.parametrize(
    ("text", "links"),
    [
        ("see https://example.org/a?b=1.", ["https://example.org/a?b=1"]),
        ("this (https://example.org/Tea_(drink)), ok", ["https://example.org/Tea_(drink)"]),
        ("«https://пример.рф/чай»", ["https://пример.рф/чай"]),
        (
            "[it](https://example.org/a) www.example.org!",
            ["https://example.org/a", "www.example.org"],
        ),
        ("глянь:https://example.org/a", ["https://example.org/a"]),
        ("example.org/post/1?", ["example.org/post/1"]),
        ("me@example.org, /etc/conf.d/x, and/or, 1.5/2, http://", []),
    ],
)
def test_links_are_found_as_people_type_them(text, links):
    assert links_in(text) == links


@pytest.mark.parametrize(
    ("text", "address"),
    [
        ("wiki.lan:8080/hr?key=1", "http://wiki.lan:8080/hr?key=1"),
        ("10.0.0.5/admin what is it?", "http://10.0.0.5/admin"),
        ("example.org", "https://example.org"),
        ("ftp://example.org", "ftp://example.org"),
        ("Node.js", ""),
        ("socket.io latest version", ""),
        ("...", ""),
    ],
)
def test_an_address_is_not_taken_for_a_query(text, address):
    assert address_at_start(text) == address


def test_an_image_is_broken_however_the_stream_cuts_it_and_code_is_not():
    answer = "![a](http://x/1)\n```\n(?![a-z])\n```\n[::]:80 ![b][c]"
    for cut in range(len(answer)):
        start = without_images(answer[:cut], "")
        whole = start + without_images(answer[cut:], start)
        assert whole == "! [a](http://x/1)\n```\n(?![a-z])\n```\n[::]:80 ! [b][c]"
