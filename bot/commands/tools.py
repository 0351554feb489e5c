"""The buttons that approve a call, the offer to update a fact, and an admin's view of the tools."""

from bot.commands.call import Call, Reply, clipped
from bot.commands.outcomes import offer
from bot.reports.tools import server_lines, use_line
from router_core.events import ApprovalNeeded
from router_core.types import Trace


def approval_request(needed: ApprovalNeeded, call: Call) -> Reply:
    text = call.say(
        "tools.approve", name=needed.name, action=needed.action, seconds=round(needed.seconds)
    )
    yes = call.button("tools.yes", f"/approve {needed.token} yes")
    return Reply(text, ((yes, call.button("tools.no", f"/approve {needed.token} no")),))


async def approve(call: Call) -> Reply:
    """`/approve TOKEN yes|no`."""
    token, _, word = call.argument.partition(" ")
    action = call.use_cases.conversations.approve(call, token, word == "yes")
    return Reply(call.say("tools.approved" if word == "yes" else "tools.declined", action=action))


async def update_offers(trace: Trace, call: Call) -> list[Reply]:
    if not (ids := {update.proposal_id for update in trace.updates}):
        return []
    waiting = await call.use_cases.facts.proposals(call)
    return [await offer(call, each) for each in waiting if each.id in ids]


async def tools(call: Call) -> Reply:
    report, say = await call.use_cases.administration.tools(call), call.say
    everyday = [tool.name for tool in report.tools if not tool.reaches_outside]
    outside = [
        say("tools.read_only" if tool.read_only else "tools.asks_first", name=tool.name)
        for tool in report.tools
        if tool.reaches_outside
    ]
    parts = [
        say("tools.everyday", names=", ".join(everyday)),
        "\n".join([say("tools.for_admins"), *outside]) if outside else say("tools.none_for_admins"),
        "\n".join(line for _, line in server_lines(report.servers, say)),
    ]
    if report.latest_calls:
        lines = (
            f"{each.at.astimezone(call.zone):%m-%d %H:%M} {each.person} "
            f"{clipped(use_line(each.use, say))}"
            for each in report.latest_calls
        )
        parts.append("\n".join([say("tools.latest"), *lines]))
    return Reply("\n\n".join(filter(None, parts)))
