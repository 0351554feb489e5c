"""Imports Strelka once, then becomes `python -m bot` in a fork for each request.

Standard input is the listening socket. A request brings three standard streams and a line of
JSON. The answer is two lines: the process's id and, when it has ended, its exit status.
"""

import gc
import importlib
import io
import json
import os
import pkgutil
import runpy
import select
import socket
import sys
from contextlib import suppress

_COMMON = ("bot.main.runner", "bot.main.services", "bot.cli.data", "bot.cli.documents")


def serve():
    """Returns in a fork, with its request and streams. Ends with the process that started it."""
    starter = os.getppid()
    with socket.socket(fileno=os.dup(0)) as listener:
        while os.getppid() == starter:
            _reap()
            if not select.select([listener], [], [], 1)[0]:
                continue
            with listener.accept()[0] as connection:
                _, streams, _, _ = socket.recv_fds(connection, 1, 3)
                if not streams:
                    break
                with connection.makefile("rb") as lines:
                    request = json.loads(lines.readline())
                _preload(request, terminal=os.isatty(streams[0]))
                if os.fork() == 0:
                    if (pid := os.fork()) == 0:
                        return request, streams
                    _report(pid, connection, streams)
                for stream in streams:
                    os.close(stream)
    _reap()
    os._exit(0)


def _reap():
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _preload(request, terminal):
    modules = [*_COMMON]
    modules += ["bot.cli.rich_screen"] if terminal else []
    modules += ["bot.telegram.service"] if request["env"].get("TELEGRAM_BOT_TOKEN") else []
    modules += [request["prelude"].partition(":")[0]] if request["prelude"] else []
    for module in modules:
        with suppress(Exception):  # the fork meets it again, and its test shows it
            importlib.import_module(module)
    gc.freeze()


def _report(pid, connection, streams):
    try:
        for stream in streams:
            os.close(stream)
        connection.sendall(b"%d\n" % pid)
        connection.sendall(b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
    finally:
        os._exit(0)


def _reopen(name, number):
    """Python fits a standard stream to its file as it starts, and the file is another now."""
    old = getattr(sys, name)
    unbuffered = old.write_through and number != 0
    binary = open(number, "wb" if number else "rb", 0 if unbuffered else -1, closefd=False)  # noqa: SIM115
    by_line = not old.write_through and (number == 2 or os.isatty(number))
    new = io.TextIOWrapper(binary, old.encoding, old.errors, "\n", by_line, old.write_through)
    setattr(sys, name, new)
    setattr(sys, f"__{name}__", new)


def become_strelka(request, streams):
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        os.dup2(streams[number], number)
        os.close(streams[number])
        _reopen(name, number)
    os.chdir(request["cwd"])
    os.umask(request["umask"])
    os.environ.clear()
    os.environ.update(request["env"])
    sys.argv[1:] = request["arguments"]
    gc.enable()
    if request["prelude"]:
        pkgutil.resolve_name(request["prelude"])()
    runpy.run_module("bot", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    gc.disable()
    become_strelka(*serve())
