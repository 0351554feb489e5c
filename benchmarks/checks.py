"""Share of faulty answers that the cheap checks catch, and of sound ones that they accuse.

python -m benchmarks.checks [FILE]
"""

import argparse
import statistics
import time
from collections import defaultdict
from pathlib import Path

from benchmarks.common import DATA, read_jsonl, share
from router_core.types import OWNER, Fact, utc_now
from router_core.verify.checks import find_faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, nargs="?", default=DATA / "answers.jsonl")
    alarms, seconds, now = defaultdict[str, list[bool]](list), [], utc_now()
    for item in read_jsonl(parser.parse_args().file):
        facts = [
            Fact(number, OWNER, text, (), 0.5, now, now, None, 0)
            for number, text in enumerate(item["facts"])
        ]
        started = time.perf_counter()
        faults = find_faults(
            item["answer"], item["question"], facts, out_of_tokens=item["out_of_tokens"]
        )
        seconds.append(time.perf_counter() - started)
        outcome = "caught" if item["fault"] else "false alarms"
        for group in filter(None, ("all", item["lang"], item["fault"])):
            alarms[f"{outcome}, {group}"].append(bool(faults))
    for name in sorted(alarms):
        print(f"{name:24} {share(alarms[name])}")
    print(f"median time: {1000 * statistics.median(seconds):.1f} ms")


if __name__ == "__main__":
    main()
