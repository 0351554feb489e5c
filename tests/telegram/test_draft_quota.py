"""Telegram takes 20 drafts in 5 seconds and 40 in 30 from a chat."""

from bot.telegram.draft_quota import DraftQuota, PreviewQuota
from bot.telegram.outbox import Pace
from tests.doubles.ollama import Answer
from tests.doubles.server import until
from tests.telegram.bot import OWNER_ID, running_bot, settled


def test_no_window_holds_more_than_its_quota():
    quota = DraftQuota()
    moments = [tick / 20 for tick in range(2400)]
    sent = [now for now in moments if not quota.take(1, now, is_first_text=True)]
    for limit, seconds in ((20, 5), (40, 30)):
        assert all(b - a > seconds for a, b in zip(sent, sent[limit:], strict=False))
    assert len(sent) == 160 and not quota.take(2, 120, is_first_text=False)


def test_one_long_answer_never_stalls_and_leaves_room_for_a_first_text():
    quota, gap = DraftQuota(), Pace().draft
    assert not any(quota.take(1, n * gap, is_first_text=False) for n in range(200))
    assert not quota.take(1, 199 * gap, is_first_text=True)


async def test_turns_and_topics_share_the_quota_and_first_words_still_show(telegram, models):
    story = " ".join(f"Word{n}" for n in range(60))
    models.script(Answer(story, delay=0.005), Answer(story, delay=0.005))
    models.script(last := Answer("Paris.", end="hang"))
    async with running_bot(telegram, draft=0) as bot:
        for topic in (7, 8):
            telegram.send(OWNER_ID, "Tell a story", message_thread_id=topic, is_topic_message=True)
        await settled(bot, telegram)
        telegram.send(OWNER_ID, "What is the capital of France?")
        await until(lambda: "Paris" in telegram.called("sendMessageDraft")[-1].fields["text"], 3)
        last.release.set()
        await settled(bot, telegram)
    assert len(telegram.called("sendMessageDraft")) > 16 and not telegram.drafts_over_quota


def test_a_crowd_gets_few_statuses_and_they_leave_room_for_text():
    quota = PreviewQuota(16)
    assert sum(quota.admits(at / 1000, has_text=False) for at in range(200)) == 8
    assert sum(quota.admits(0.5, has_text=True) for _ in range(200)) == 8
    assert quota.admits(1.6, has_text=False)
