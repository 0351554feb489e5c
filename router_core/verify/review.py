"""What a model is asked when it reviews a risky answer, and how its reply is read."""

from typing import Literal

from pydantic import BaseModel, ValidationError

from router_core.types import Fault, FaultKind

REVIEW_TOKENS = 200
REVIEW_REQUEST = (
    "Review your answer above. Would following it do something other than what I asked, or lose "
    "data that I did not ask to lose, or is a command, an option or a dose in it wrong? Style does "
    'not matter. Reply in JSON only: {"problem": "", "verdict": "ok"} or {"problem": "one '
    'sentence, in the language of my question", "verdict": "fault"}.'
)


class _Review(BaseModel):
    # A model writes the fields in this order, so it states the problem before it decides.
    problem: str
    verdict: Literal["ok", "fault"]


REVIEW_SCHEMA = _Review.model_json_schema()


def read_review(reply: str) -> tuple[Fault, ...] | None:
    """Returns the faults, or None if the reply is no review. Some models ignore the schema."""
    try:
        review = _Review.model_validate_json(reply[reply.find("{") : reply.rfind("}") + 1])
    except ValidationError:
        return None
    if review.verdict == "ok":
        return ()
    problem = " ".join(review.problem.split()).rstrip(".")[:300]
    return (Fault(FaultKind.REVIEW, problem),) if problem else None
