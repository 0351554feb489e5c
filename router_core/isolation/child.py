"""Runs the pickled call on standard input. Its arguments: the limits in seconds and megabytes."""

import os
import pickle
import resource
import signal
import sys


def main(seconds: int, megabytes: int) -> None:
    signal.alarm(seconds + 1)  # it ends even if the bot is killed meanwhile
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a dump would hold the file's text
    if sys.platform == "linux":  # macOS refuses the limit
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20, megabytes << 20))
    with os.fdopen(os.dup(1), "wb") as results:
        os.dup2(2, 1)  # what a library prints is no part of the result
        try:
            outcome = pickle.dumps((pickle.load(sys.stdin.buffer)(), None))
        except Exception as error:
            outcome = pickle.dumps((None, error.with_traceback(None)))
        results.write(outcome)
    os._exit(0)  # freeing a large result takes as long as sending it


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
