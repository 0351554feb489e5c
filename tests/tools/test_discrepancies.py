from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from router_core.tools.discrepancies import Discrepancy, discrepancies, repeats_old_value
from router_core.tools.sizes import usage
from router_core.types import OWNER, Fact

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)
GIB = 2**30

DOCKER = """docker_ps {}
nginx: Up 6 days; ports: 0.0.0.0:8081->80/tcp, [::]:8081->80/tcp
grafana: Up 2 days; ports: 0.0.0.0:3300->3000/tcp
jellyfin: Exited (137) 5 hours ago; ports:
redis-exporter: Up 2 days; ports: 0.0.0.0:9121->9121/tcp"""
IMAGES = """docker_ps {}
CONTAINER ID   IMAGE           STATUS                    PORTS      NAMES
9b1c22e0aa13   postgres:16.2   Up 3 days (healthy)       5432/tcp   db
f7f7f7f7f7f7   nginx:1.25      Exited (0) 8 months ago              quirky_bell"""
SOCKETS = """listening_ports {}
State  Recv-Q Send-Q Local Address:Port Peer Address:Port Process
LISTEN 0      128          0.0.0.0:2222      0.0.0.0:*    users:(("sshd",pid=700,fd=3))
LISTEN 0      4096               *:80              *:*    users:(("caddy",pid=910,fd=5))
LISTEN 0      4096               *:443             *:*    users:(("caddy",pid=910,fd=6))"""
UNIT = """service_status {"unit": "smbd"}
○ smbd.service - Samba SMB Daemon
     Active: inactive (dead)
     Memory: 512.3M
Mar 03 10:12:01 depo smbd[1234]: Connecting to 10.0.0.9:5433"""
POOLS = """zpool_list {}
NAME    SIZE  ALLOC   FREE  CAP    HEALTH
rpool   464G  88.1G   376G  18%    ONLINE
tank   14.5T  4.10T  10.4T  28%  DEGRADED"""
DF = """df {}
Filesystem      Size  Used Avail Use% Mounted on
tank            700G  128K  700G   1% /tank
tank/media      2.7T  2.0T  700G  75% /tank/media
/dev/sdc1       1.8T  1.1T  640G  64% /mnt/backup"""
GUESTS = """pct_list {}
VMID       Status     Lock         Name
101        running                 pihole
102        running                 homeassistant
104        stopped                 minecraft"""
LINKS = """ip_addr {}
1: lo: <LOOPBACK,UP> mtu 65536
    inet 127.0.0.1/8 scope host lo
2: eth0: <BROADCAST,UP> mtu 1500
    inet 10.0.0.12/24 brd 10.0.0.255 scope global eth0"""
MEMORY = f"""host_memory {{}}
RAM: {usage(21 * GIB, 41 * GIB, 62 * GIB)}
Of the used RAM, 16 GiB is the ZFS cache, which shrinks on demand."""
DISKS = f"host_disks {{}}\ntank (ZFS pool at /tank): {usage(GIB, 9215 * GIB, 9216 * GIB)}"
GPU = f"host_gpu {{}}\nRTX 3060 (GPU 0): VRAM {usage(4 * GIB, 8 * GIB, 12 * GIB)}; load 3%"
DEVICES = """lab_devices {}
{"devices": [{"name": "nas", "ip": "10.0.0.17", "cores": 8}, {"name": "nas-old", "ip": "10.0.0.3"},
{"name": "printer", "status": "offline"}]}"""
PROSE = """lab_notes {}
Gitea is running on port 3001. The database is at 10.0.0.9. By default nginx listens on port 80."""


def fact(text):
    return Fact(1, OWNER, text, (), 0.5, NOON, NOON, None, 0)


def reworded(text, *results, answer=""):
    return [found.text for found in discrepancies([fact(text)], results, answer)]


@pytest.mark.parametrize(
    ("text", "result", "expected"),
    [
        ("nginx работает на порту 8080", DOCKER, "nginx работает на порту 8081"),
        ("Графана на 3100", DOCKER, "Графана на 3300"),
        ("jellyfin is running", DOCKER, "jellyfin is stopped"),
        ("Postgres is version 15", IMAGES, "Postgres is version 16.2"),
        ("SSH is on port 22", SOCKETS, "SSH is on port 2222"),
        ("Самба запущена", UNIT, "Самба не работает"),
        ("nginx is up", 'is_active {"unit": "nginx"}\ninactive', "nginx is down"),
        ("The tank pool is 4 TB", POOLS, "The tank pool is 14.5 TB"),
        ("На tank свободно 3 ТБ", POOLS, "На tank свободно 10,4 ТБ"),
        ("The tank pool is ONLINE", POOLS, "The tank pool is DEGRADED"),
        ("Пул tank в порядке", POOLS, "Пул tank в состоянии DEGRADED"),
        ("The backup disk is 4 TB", DF, "The backup disk is 1.8 TB"),
        ("контейнер 104 называется media", GUESTS, "контейнер 104 называется minecraft"),
        ("Home Assistant is in container 103", GUESTS, "Home Assistant is in container 102"),
        ("eth0 has address 10.0.0.5", LINKS, "eth0 has address 10.0.0.12"),
        ("В сервере 32 ГБ памяти", MEMORY, "В сервере 62 ГБ памяти"),
        ("The server has 16 GB of RAM", MEMORY, "The server has 62 GB of RAM"),
        ("The tank pool is 4 TB", DISKS, "The tank pool is 9 TB"),
        ("tank is mounted at /mnt/tank", DISKS, "tank is mounted at /tank"),
        ("The GPU has 8 GB", GPU, "The GPU has 12 GB"),
        ("The NAS is at 10.0.0.7", DEVICES, "The NAS is at 10.0.0.17"),
        ("The NAS has 4 cores", DEVICES, "The NAS has 8 cores"),
        ("The printer is online", DEVICES, "The printer is offline"),
        ("Gitea is on port 3000", PROSE, "Gitea is on port 3001"),
    ],
)
def test_the_result_alone_shows_a_contradiction(text, result, expected):
    assert reworded(text, result, answer="Yes.") == [expected]


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("nginx listens on port 8081", DOCKER),
        ("nginx listens on port 80", DOCKER),
        ("nginx used to listen on port 8080", DOCKER),
        ("nginx on the VPS listens on port 443", DOCKER),
        ("Redis listens on port 6379", DOCKER),
        ("jellyfin is on port 8096", DOCKER),
        ("Postgres is version 16", IMAGES),
        ("nginx is running", IMAGES),
        ("Caddy listens on port 8443", SOCKETS),
        ("Samba is at 10.0.0.4", UNIT),
        ("Samba has 4 GB of memory", UNIT),
        ("Samba is running", f"{UNIT}\nTriggeredBy: ● smbd.socket"),
        ("rpool is 500 GB", POOLS),
        ("The tank pool is 12 TB", POOLS),
        ("tank has 4 disks of 6 TB", POOLS),
        ("The tank pool is 4 TB", DF),
        ("The backup is 1.1 TB", DF),
        ("Container 101 is called Pi-hole", GUESTS),
        ("Container 110 is called media", GUESTS),
        ("The NAS is at 10.0.0.7", LINKS),
        ("The server has 64 GB of RAM", MEMORY),
        ("My laptop has 16 GB of RAM", MEMORY),
        ("The server has 32 GB of RAM", MEMORY.replace("{}", '{"host": "nas"}')),
        ("В сервере 32 ГБ памяти", GPU),
        ("The router is at 10.0.0.1", DEVICES),
        ("Gitea is at 10.0.0.4", PROSE),
        ("nginx listens on port 8080", PROSE),
        ("Plex is running", 'restart {"unit": "plex"}\n{"status": "failed", "error": "denied"}'),
        ("nginx is running", 'status {"unit": "nginx"}\nUnit nginx.service could not be found.'),
    ],
)
def test_what_agrees_or_is_about_something_else_is_no_contradiction(text, result):
    assert reworded(text, result) == []


@pytest.mark.parametrize(
    ("text", "result", "answer", "expected"),
    [
        ("Caddy is on port 8443", SOCKETS, "It is on 443.", ["Caddy is on port 443"]),
        ("Caddy is on port 8443", SOCKETS, "It is on 80 and 443.", []),
        ("Grafana is on port 3000", DOCKER, "No, on 3300.", ["Grafana is on port 3300"]),
        ("Grafana is on port 3000", DOCKER, "Yes, published as 3300.", []),
        ("The server is at 10.0.0.5", LINKS, "At 10.0.0.12.", ["The server is at 10.0.0.12"]),
        ("The server is at 203.0.113.5", LINKS, "At 10.0.0.12.", []),
        ("nginx is on port 8080", GUESTS, "No, it is on 8081.", []),
    ],
)
def test_the_answer_chooses_only_among_values_that_a_tool_showed(text, result, answer, expected):
    assert reworded(text, result, answer=answer) == expected


def test_a_result_that_confirms_the_fact_outweighs_another():
    direct = 'ports {}\n{"name": "nginx", "port": 8080}'
    assert reworded("nginx listens on port 8080", DOCKER, direct) == []


def test_a_fact_has_one_discrepancy_at_most():
    old = fact("VM 200 has 4 cores and 8 GB of RAM")
    result = 'vm {}\n{"vmid": 200, "cores": 6, "maxmem": 17179869184}'
    assert discrepancies([old], [result, result], "") == [
        Discrepancy(old, "VM 200 has 6 cores and 8 GB of RAM", "4", "6")
    ]


def test_free_text_never_becomes_a_value():
    result = 'guests {}\n{"vmid": 104, "name": "a long note, not a name"}'
    assert reworded("Container 104 is called media", result) == []


@settings(max_examples=30, deadline=None)
@given(st.integers(0, len(IMAGES)), st.text(max_size=20))
def test_damaged_output_says_nothing_of_what_it_does_not_mention(at, damage):
    assert reworded("Gitea is on port 3000", IMAGES[:at] + damage + IMAGES[at + 5 :]) == []


@pytest.mark.parametrize(
    ("text", "answer", "repeats"),
    [
        ("nginx listens on port 8080", "Yes.", True),
        ("nginx listens on port 8080", "Да, всё ещё на **8080**", True),
        ("nginx listens on port 8080", "It's on 8080, not 8081.", True),
        ("nginx listens on port 8080", "It hasn't moved from 8080.", True),
        ("nginx listens on port 8080", "No, it moved from 8080 to 8081", False),
        ("nginx listens on port 8080", "No, it is not on 8080 any more", False),
        ("nginx listens on port 8080", "Нет, уже не на 8080.", False),
        ("nginx listens on port 8080", "Yes, it runs, but the port has changed.", False),
        ("nginx listens on port 8080", "I couldn't tell.", False),
        ("jellyfin is running", "It is up.", True),
        ("jellyfin is running", "No, it isn't running.", False),
        ("jellyfin is running", "No. To get it running, restart it.", False),
        ("В сервере 32 ГБ памяти", "У вас 32 гигабайта.", True),
        ("В сервере 32 ГБ памяти", "Да, теперь 64 ГБ вместо 32 ГБ.", False),
    ],
)
def test_an_answer_that_gives_the_old_value_and_not_the_new_is_found(text, answer, repeats):
    [found] = discrepancies([fact(text)], [DOCKER, MEMORY], answer)
    assert repeats_old_value(answer, found) is repeats


@pytest.mark.parametrize(
    ("result", "answer", "expected"),
    [
        ('ss {}\nLISTEN 0 511 *:8081 *:* users:(("nginx",pid=7))', "Yes.", ["8081"]),
        ("config {}\nserver { listen 8443 ssl; }", "nginx listens on 8443.", ["8443"]),
        ("nginx_port {}\n9090", "No, it is on port 9090.", ["9090"]),
        ("config {}\nlisten 8443; listen 8080;", "nginx listens on 8443.", []),
        ("config {}\nlisten 3000;", "nginx is not there. Grafana is on port 3000.", []),
        ("config {}\nlisten 3000;", "nginx is on port 9999.", []),
    ],
)
def test_output_of_no_known_shape_is_read_through_the_answer(result, answer, expected):
    known = Fact(1, OWNER, "nginx is on port 8080", (), 0.5, NOON, NOON, None, 0)
    assert [found.new for found in discrepancies([known], [result], answer)] == expected
