"""The chat as a person sees it: a real process on a pseudo-terminal, read by an emulator."""

import asyncio
import os
import pty
import termios
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import pyte
import pytest

from bot.cli.saving import save
from bot.cli.styling import ending, styled_lines
from bot.commands.call import File
from tests.doubles.ollama import Answer, calling
from tests.doubles.server import until
from tests.helpers import EVERYDAY, strelka, strelka_process
from tests.tools.lab import CALLERS, restarted, write_tools

ROWS, COLUMNS = 16, 70
UP, LEFT, CTRL_C, CTRL_D = "\x1b[A", "\x1b[D", "\x03", "\x04"


class Window:
    def __init__(self, descriptor):
        self.descriptor, self.raw = descriptor, b""
        self.screen = pyte.HistoryScreen(COLUMNS, ROWS, history=1000)
        self.screen.write_process_input = self.type
        self.stream = pyte.ByteStream(self.screen)

    def read(self):
        with suppress(OSError):
            self.raw += (data := os.read(self.descriptor, 65536))
            self.stream.feed(data)

    def type(self, keys):
        os.write(self.descriptor, keys.encode())

    @property
    def lines(self):
        """With those that have scrolled away."""
        past = ("".join(row[x].data for x in range(COLUMNS)) for row in self.screen.history.top)
        return [line.rstrip() for line in (*past, *self.screen.display) if line.strip()]

    async def shows(self, text, prompt=None):
        def is_shown():
            lines = self.lines
            return text in "\n".join(lines) and (prompt is None or lines[-1:] == [prompt])

        try:
            await until(is_shown, 30)
        except TimeoutError:
            pytest.fail("\n".join([f"No {text!r} in:", *self.lines]))


@asynccontextmanager
async def chat(leave=CTRL_D):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (ROWS, COLUMNS))
    modes, window, loop = termios.tcgetattr(theirs), Window(ours), asyncio.get_running_loop()
    loop.add_reader(ours, window.read)
    env = os.environ | {"TERM": "xterm", "LINES": str(ROWS), "COLUMNS": str(COLUMNS)}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    try:
        async with strelka_process("chat", env=env, **streams) as process:
            await window.shows("Ctrl-D", ">")
            yield window
            window.type(CTRL_C + leave)
            assert await asyncio.wait_for(process.wait(), 30) == 0
        assert termios.tcgetattr(theirs) == modes and not window.screen.cursor.hidden
        assert b"Traceback" not in window.raw
    finally:
        loop.remove_reader(ours)
        os.close(ours)
        os.close(theirs)


@pytest.fixture(autouse=True)
def lineup(configure):
    configure(model_fast="gemma3:4b", model_infra="qwen3:8b", model_smart="qwen3.5:9b")
    configure(verifier="off", auto_memory="off", pause_seconds=3600)


async def test_answers_stream_rendered_and_each_line_is_left_once(models):
    steps = [f"step {number} of {number * 7919}" for number in range(3 * ROWS)]
    listed = "\n".join(f"- {step}" for step in steps)
    hostile = "[red]x[/red] :smile: \x1b]8;;http://a.example\x07y\x9b2J [z](http://b.example)"
    long = Answer(f"**Paris**: List<int>, 2*3*4\n\n{hostile}\n\n{listed}", end="hang", delay=0.001)
    weak, endless = Answer("I don't know.", end="hang"), Answer("Once upon a time", end="hang")
    models.script(weak, long, endless)
    async with chat() as window:
        window.type(f"{EVERYDAY}\r")
        await window.shows(weak.text)
        weak.release.set()
        await window.shows(f"• {steps[-1]}")
        window.type("Tell me a story")
        long.release.set()
        await window.shows("[SMART", "> Tell me a story")

        lines = window.lines
        assert [line[2:] for line in lines if line.startswith("•")] == steps
        assert lines[lines.index(f"> {EVERYDAY}") + 1] == "Paris: List<int>, 2*3*4"
        assert b"\x1b[1mParis" in window.raw and b"\x1b]" not in window.raw
        assert "[red]x[/red] :smile: ]8;;http://a.exampley2J z (http://b.example)" in lines

        window.type("\r")
        await window.shows(endless.text)
        window.type(CTRL_C)
        await window.shows("Stopped", ">")
        assert window.lines.count(endless.text) == 1
        await until(lambda: models.disconnects)


async def test_editing_pasting_commands_and_a_reminder(models):
    models.script("Первый ответ.", "Второй ответ.")
    async with chat() as window:
        window.type(f"черновик{CTRL_C}Привт{LEFT}е\r")
        await window.shows("Первый ответ.", ">")
        assert models.prompt().endswith("Привет") and "черновик" not in models.prompt()

        window.type("\x1b[200~строка один\rстрока два\x1b[201~\r")
        await window.shows("Второй ответ.", ">")
        assert models.prompt().endswith("строка один\nстрока два")

        window.type("/remi\t")
        await window.shows("", "> /remind")
        window.type(" in 2 seconds полить кактус\r")
        await until(lambda: "\n".join(window.lines).count("кактус") == 2)
        window.type("недописано")
        await until(lambda: "\n".join(window.lines).count("кактус") == 3)
        await window.shows("", "> недописано")
        assert "\n".join(window.lines).count("недописано") == 1

        window.type(CTRL_C)
        await window.shows("", ">")
        window.type(UP)
        await window.shows("", "> /remind in 2 seconds полить кактус")

        models.library, models.pull_pause = {"slow": 1}, 600
        window.type(f"{CTRL_C}/models pull slow\r")
        await window.shows("100%")
        window.type(CTRL_C)
        await until(lambda: window.lines[-2:] == ["> /models pull slow", ">"])


@pytest.mark.parametrize("word", ["/quit", "Exit"])
async def test_a_word_leaves(models, word):
    async with chat(leave=f"{word}\r"):
        pass


async def test_a_commands_file_is_saved_here(models):
    models.script("Paris.")
    done = await strelka("chat", stdin=f"/quit\n{EVERYDAY}\n/export\n")
    [saved] = Path.cwd().glob("*.md")
    assert f"Saved to {saved}" in done.out and "Paris." in saved.read_text()


async def test_a_file_is_private_stays_in_the_folder_and_replaces_nothing():
    Path("chat.md").write_text("mine")
    Path("chat-2.md").symlink_to("elsewhere")

    saved = await save(File("../chat.md", b"new"))

    assert (saved, saved.read_text()) == (Path.cwd() / "chat-3.md", "new")
    assert saved.stat().st_mode & 0o777 == 0o600 and Path("chat.md").read_text() == "mine"


async def test_a_file_that_cannot_be_finished_is_removed():
    def write(stream):
        stream.write(b"half")
        raise OSError(28, "No space left on device")

    with pytest.raises(OSError, match="No space"):
        await save(File("chat.md", write))
    assert not Path("chat.md").exists()


def test_code_is_highlighted_and_never_rewrapped():
    prose, _, *code = styled_lines("Run:\n\n```python\nif a:\n\treturn 1\n```")
    assert [line.plain for line in code] == ["if a:", "\treturn 1"]
    assert all(line.no_wrap for line in code) and not prose.no_wrap
    assert "return" in [code[1].plain[span.start : span.end] for span in code[1].spans]


async def test_a_call_is_approved_by_typing_yes_and_never_by_a_pipe(models):
    models.tool_callers = set(CALLERS)
    write_tools()
    plex, nginx = (calling("restart_service", unit=unit) for unit in ("plex", "nginx"))
    models.script(plex, nginx, "It is restarted.", plex, "Yes what?")
    async with chat() as window:
        window.type("restart plex\r")
        await window.shows("Type yes")
        window.type("\r")
        await window.shows("it was declined", ">")
        window.type("restart nginx\r")
        await until(lambda: "".join(window.lines).count("Type yes") == 2)
        window.type("yes\r")
        await window.shows("It is restarted.", ">")

    piped = await strelka("chat", "--json", stdin="restart plex\nyes\n")

    assert (piped.status, piped.objects[0]["tool_calls"][0]["outcome"]) == (1, "declined")
    assert restarted() == ["nginx"]
    logged = (await strelka("audit")).objects
    assert [each["outcome"] for each in logged] == ["declined", "done", "declined"]


@pytest.mark.parametrize("opening", ["", "````python\n```\n", "```\nx\n```\n"])
def test_the_end_of_a_long_answer_is_styled_as_in_the_whole(opening):
    answer = opening + "x = **1**\n\n" * 300 + "# the end"
    end = ending(answer, 20, 1000)
    assert len(end) < 200 and len(ending("word " * 5000, 20, 1000)) == 1000
    assert styled_lines(end)[-5:] == styled_lines(answer)[-5:]
