"""The arguments. Nothing heavy is imported before they are read, so `--help` is instant."""

import argparse
import os
from collections.abc import Sequence
from pathlib import Path

from router_core import __version__


def main(argv: Sequence[str] | None = None) -> int:
    options = vars(_parser().parse_args(argv))
    if "rag_mode" in options:  # the environment outranks every file
        os.environ["STRELKA_RAG_MODE"] = options.pop("rag_mode")
    # After each product of vectors, numpy's idle threads spin on cores that the model needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        from bot.main.runner import run

        return run(options.pop("action"), options)
    except KeyboardInterrupt:
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="strelka",
        description="A private Telegram assistant on local models. With no command: set up what "
        "is missing, then run the bot, or the terminal chat if there is no token.",
    )
    parser.add_argument("--version", action="version", version=f"strelka {__version__}")
    parser.set_defaults(action="main.services:start")
    commands = parser.add_subparsers(metavar="COMMAND")

    def add(
        group: "argparse._SubParsersAction[argparse.ArgumentParser]",
        name: str,
        action: str,
        summary: str,
    ) -> argparse.ArgumentParser:
        command = group.add_parser(name, help=summary, description=summary)
        command.set_defaults(action=action)
        return command

    run = add(
        commands, "run", "main.services:run", "run the bot, never asking or downloading anything"
    )
    chat = add(commands, "chat", "main.services:chat", "chat in the terminal, one message a line")
    chat.add_argument("--session", metavar="ID", default="default", help="the conversation's name")
    chat.add_argument("--json", dest="as_json", action="store_true", help="print turn objects")
    for command in (parser, run, chat):
        _add_rag_flags(command)
    route = add(
        commands, "route", "cli.data:route", "show the role for each turn; generates nothing"
    )
    _add_jsonl(route, '{"id", "turns": [texts]}')
    understand = add(
        commands, "understand", "cli.understand:understand", "show what each chat would have done"
    )
    _add_jsonl(understand, '{"id", "turns": [texts], "now"?}')
    add(
        commands,
        "setup",
        "main.services:setup",
        "choose the Ollama, the models and the token again",
    )
    unpair = add(
        commands, "unpair", "main.services:unpair", "take the bot from whoever opened the link"
    )
    unpair.add_argument(
        "--hand-over",
        dest="hands_over",
        action="store_true",
        help="give the owner's memory to the next owner",
    )
    add(commands, "doctor", "main.services:doctor", "check the set-up")
    add(commands, "install-ocr", "setup.ocr:install_ocr", "install Tesseract, to read scans")

    add(commands, "alive", "cli.alive:alive", "exit 0 if the bot is running, for a health check")

    memory = commands.add_parser("memory", help="import, export and search facts")
    facts = memory.add_subparsers(metavar="ACTION", required=True)
    importing = add(facts, "import", "cli.data:import_facts", "add the facts from a file")
    importing.add_argument("file", type=Path, help="JSON Lines, JSON, CSV or plain lines")
    exporting = add(facts, "export", "cli.data:export_facts", "print your facts as JSON Lines")
    exporting.add_argument("--all", dest="everyone", action="store_true", help="everyone's facts")
    searching = add(facts, "search", "cli.data:search_facts", "show what each message would recall")
    _add_jsonl(searching, '{"id", "query"}')

    history = commands.add_parser("history", help="import and search past conversations")
    past = history.add_subparsers(metavar="ACTION", required=True)
    importing = add(past, "import", "cli.data:import_history", "add the messages from a file")
    importing.add_argument("file", type=Path, help="JSON Lines, or a program's export")
    searching = add(
        past, "search", "cli.data:search_history", "show the best messages for each query"
    )
    _add_jsonl(searching, '{"id", "query"}')
    searching.add_argument("--limit", metavar="K", type=int, default=10, help="refs for each query")

    docs = commands.add_parser("docs", help="keep files in your knowledge base")
    files = docs.add_subparsers(metavar="ACTION", required=True)
    adding = add(
        files, "add", "cli.documents:add", "index a file, or a folder that is then kept current"
    )
    adding.add_argument("path", type=Path)
    add(files, "list", "cli.documents:show", "list the files and folders")
    add(files, "remove", "cli.documents:remove", "take a file or folder out").add_argument("name")

    backup = add(
        commands, "backup", "cli.backups:backup", "save a copy of the database, even in use"
    )
    backup.add_argument("file", type=Path, nargs="?", help="where; by default, in backups/")
    restore = add(
        commands, "restore", "cli.backups:restore", "put a backup in the database's place"
    )
    restore.add_argument("file", type=Path, help="a backup")
    restore.add_argument(
        "--exact",
        action="store_true",
        help="also bring back what was erased since, and whoever was removed",
    )
    add(
        commands,
        "start-afresh",
        "cli.backups:start_afresh",
        "make an empty database after a loss",
    )
    ramba = add(
        commands, "import-ramba", "cli.ramba:import_ramba", "bring over RAMBA's sessions and facts"
    )
    ramba.add_argument("file", type=Path, help="a RAMBA v4.7 database")
    ramba.add_argument(
        "--share", action="store_true", help="share its facts with every allowed person"
    )
    audit = add(
        commands, "audit", "cli.data:audit", "print the latest calls to tools as JSON Lines"
    )
    audit.add_argument("--limit", metavar="N", type=int, default=100, help="how many")
    return parser


def _add_rag_flags(command: argparse.ArgumentParser) -> None:
    flags = command.add_mutually_exclusive_group()
    for mode, when in (("command", "on request"), ("llm", "on every turn")):
        flags.add_argument(
            f"--rag-{mode}",
            dest="rag_mode",
            action="store_const",
            const=mode,
            default=argparse.SUPPRESS,
            help=f"search past conversations {when}",
        )


def _add_jsonl(command: argparse.ArgumentParser, shape: str) -> None:
    command.add_argument(
        "--jsonl", dest="file", metavar="FILE", type=Path, required=True, help=f"lines of {shape}"
    )
