from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from router_core.errors import InputError
from router_core.settings import load_settings
from tests.fuzz.effort import damaged, examples

PIECES = [
    *"[]{}\"'=.,;#\\\n\t ~я",
    '"""',
    "'''",
    "TRUE",
    "inf",
    "-1",
    "\\u0000",
    '"C:\\',
    "1979-05-27",
]
ENV = 'STRELKA_ADMIN_IDS=1,2\nSTRELKA_DATA_DIR="~/a"\nOLLAMA_HOST=[::1]:80\nSTRELKA_TIMEZONE=UTC\n'
TOML = """data_dir = "~/a"
admin_ids = [1, 2]
rag = {enable = true, mode = "llm"}
[roles.FAST]
model = "a"
options = {top_k = 1}
[servers.b]
url = "http://b"
[tools.commands.c]
description = "d"
run = ["e", "{f}"]
parameters.f = {pattern = 'g+', default = "g"}
"""


@examples(60)
@given(
    st.tuples(st.just(".env"), damaged(ENV, PIECES))
    | st.tuples(st.just("strelka.toml"), damaged(TOML, PIECES))
)
def test_any_file_gives_settings_or_an_error_that_names_its_line(monkeypatch, file):
    name, text = file
    monkeypatch.delenv("STRELKA_DATA_DIR", raising=False)
    for variable in ("HOME", "XDG_DATA_HOME"):
        monkeypatch.setenv(variable, str(Path.cwd() / "home"))
    Path(name).write_text(text)
    try:
        assert load_settings().data_dir.is_absolute()
    except InputError as error:
        assert f"{name}, line " in str(error)
    finally:
        Path(name).unlink()
