"""Runs each pickled call on standard input. Its arguments: the limits in seconds and megabytes."""

import os
import pickle
import resource
import signal
import sys


def main(seconds: int, megabytes: int) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a dump would hold the file's text
    if sys.platform == "linux":  # macOS refuses the limit
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20, megabytes << 20))
    with os.fdopen(os.dup(1), "wb") as results, open(0, "rb") as calls:
        os.dup2(2, 1)  # what a library prints is no part of the result
        while calls.peek(1):
            signal.alarm(seconds + 1)  # it ends even if the bot is killed meanwhile
            try:
                outcome = pickle.dumps((pickle.load(calls)(), None))
            except Exception as error:
                outcome = pickle.dumps((None, error.with_traceback(None)))
            results.write(outcome)
            results.flush()
            signal.alarm(0)
    os._exit(0)  # freeing a large result takes as long as sending it


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
