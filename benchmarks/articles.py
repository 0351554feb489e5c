"""Scores the text that is taken from saved pages against their articles as people marked them.

python -m benchmarks.articles FOLDER, which holds `ground-truth.json` and `html/ID.html.gz`, as
Zyte's article extraction benchmark does.
"""

import argparse
import gzip
import json
import re
import time
from collections import Counter
from pathlib import Path
from statistics import mean, median

from router_core.errors import Rejected
from router_core.text.words import words
from router_core.types.files import Refused
from router_core.web.article import read_article, warm_up

_RUN_WORDS = 4


def _runs(text: str) -> Counter[tuple[str, ...]]:
    found = words(text)
    return Counter(tuple(found[at : at + _RUN_WORDS]) for at in range(len(found) - _RUN_WORDS + 1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    warm_up()
    rows: dict[str, list[tuple[float, float, bool, float]]] = {"all": [], "Russian": []}
    for name, truth in json.loads((folder / "ground-truth.json").read_bytes()).items():
        body = gzip.decompress((folder / "html" / f"{name}.html.gz").read_bytes())
        started, text, date = time.process_time(), "", ""
        try:
            article = read_article(body, None, "example.org")
            text, date = "\n".join(each.text for each in article.file.chunks), article.date
        except (Rejected, Refused) as refusal:
            print(f"refused ({refusal.reason}): {truth['url']}")
        seconds, ours, theirs = (
            time.process_time() - started,
            _runs(text),
            _runs(truth["articleBody"]),
        )
        shared = (ours & theirs).total()
        row = (shared / max(ours.total(), 1), shared / max(theirs.total(), 1), bool(date), seconds)
        rows["all"].append(row)
        if len(re.findall("[а-я]", truth["articleBody"])) > len(truth["articleBody"]) / 3:
            rows["Russian"].append(row)
    for group, found in rows.items():
        precision, recall, dated, times = zip(*found, strict=True)
        print(
            f"{group}, {len(found)} pages: precision {mean(precision):.3f},"
            f" recall {mean(recall):.3f}, {sum(each < 0.8 for each in recall)} below 0.8;"
            f" {sum(dated)} dated; {1000 * median(times):.0f} ms median,"
            f" {1000 * max(times):.0f} ms worst"
        )


if __name__ == "__main__":
    main()
