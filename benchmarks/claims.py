"""How many claims of deeds are found, and how many ordinary answers are taken for one.

python -m benchmarks.claims. It needs no model.
"""

from benchmarks.common import DATA, read_jsonl, share
from router_core.actions.claims import claims_in


def main() -> None:
    rows = read_jsonl(DATA / "claims-dev.jsonl")
    for name, message in {"an order": "please add it", "a remark": "lovely weather"}.items():
        for title, wanted in {"claims": True, "near misses": False}.items():
            sentences = (row["sentence"] for row in rows if row["is_claim"] is wanted)
            found = [bool(claims_in(each, message)) for each in sentences]
            print(f"after {name}, {title:12} {share(found)}")
    answers = read_jsonl(DATA / "answers.jsonl")
    found = [bool(claims_in(row["answer"], row["question"])) for row in answers]
    print(f"ordinary answers             {share(found)}")


if __name__ == "__main__":
    main()
