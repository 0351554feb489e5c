"""How often the checks accuse a sound answer, and whether each sees the fault it was made for.

python -m benchmarks.planted_faults [FILE]. It needs no model.

The faults were written for the checks, so this does not say how many of a model's mistakes are
caught. `benchmarks.checks` does.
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
        alarms[f"caught, {item['fault']}" if item["fault"] else "false alarms"].append(bool(faults))
    for name in sorted(alarms):
        print(f"{name:24} {share(alarms[name])}")
    print(f"median time: {1000 * statistics.median(seconds):.1f} ms")


if __name__ == "__main__":
    main()
