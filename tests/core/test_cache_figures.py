import pytest

from benchmarks.speed.caches import CurrentCache, Memory, OldCache
from router_core.inference.backend import Done
from router_core.inference.stats import ServerStats


def reply(tokens, seconds, cached=None):
    return Done(False, tokens, 1, read_seconds=seconds, cached_tokens=cached)


def test_the_servers_count_overrides_an_estimate():
    stats = ServerStats()
    stats.note_reply("counted", reply(2000, 1, cached=1500), unread_share=1)
    stats.note_reply("estimated", reply(2000, 1), unread_share=0.5)
    assert [speed.read_per_second for speed in stats.speeds.values()] == [500, 1000]


def test_short_reads_hardly_lower_the_speed():
    stats = ServerStats()
    stats.note_reply("m", reply(2000, 2, cached=0), None)
    for _ in range(20):
        stats.note_reply("m", reply(2000, 0.15, cached=1970), None)
    assert 900 < stats.speed("m").read_per_second < 1000


def test_a_hit_is_judged_by_the_count_and_only_otherwise_by_time():
    stats = ServerStats()
    stats.speed("m").read_per_second = 1000
    for done in (reply(2000, 9, 1900), reply(2000, 0.1, 0), reply(2000, 0.1), reply(100, 1, 90)):
        stats.note_answer("m", done, swapped=False)
    assert stats.cache_hits == [True, False, True]


def words(count, stem="w"):
    return [f"{stem}{n}" for n in range(count)]


@pytest.mark.parametrize(
    ("engine", "kind", "appended", "end_rewritten", "after_another_chat"),
    [
        (OldCache, "full", 1520, 1496, 0),
        (OldCache, "window", 1520, 0, 0),
        (OldCache, "recurrent", 512, 512, 0),
        (CurrentCache, "full", 1520, 1496, 1520),
        (CurrentCache, "window", 1520, 1496, 1520),
        (CurrentCache, "recurrent", 1520, 1496, 1520),
    ],
)
def test_the_simulated_engines_reuse_what_the_real_ones_do(
    engine, kind, appended, end_rewritten, after_another_chat
):
    prompt, answer, question = words(1500), words(20, "a"), words(30, "q")

    def reused(*prompts):
        cache = engine(Memory(kind, token_kib=32, checkpoint_mib=50))
        cache.read(prompt)
        cache.write(answer)
        return [cache.read(each) for each in prompts][-1]

    assert reused(prompt + answer + question) == appended
    assert reused(prompt[:-4] + answer + question) == end_rewritten
    assert reused(words(200, "other"), prompt + answer + question) == after_another_chat
