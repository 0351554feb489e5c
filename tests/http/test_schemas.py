from bot.http.schemas import StoredFact, TurnObject
from bot.reports.turns import turn_object
from router_core.importers.facts import fact_json
from router_core.types import OWNER, NewFact
from tests.helpers import EVERYDAY, turn_of


async def test_http_drops_no_field_that_the_command_line_prints(app, models):
    models.script("Paris.")
    fact, _ = await app.memory.remember(NewFact("I keep bees", OWNER))
    assert fact_json(fact).keys() == StoredFact.model_fields.keys()
    assert turn_object(await turn_of(app, EVERYDAY), "s").keys() <= TurnObject.model_fields.keys()
