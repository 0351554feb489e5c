"""python -m benchmarks.limits [growth] [refusals] [flat] [account]

Measures each input in a process of its own, with a scripted model and no embedder. By default it
runs the first three parts. `flat` fails if `/remember` or the memory of `/export` grows with what
is stored; `account` imports a Telegram export of a million messages.
"""

import asyncio
import json
import os
import sys
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.limits import inputs
from benchmarks.limits.flat import flat
from benchmarks.limits.inputs import MB, packed_pdf, prose, sentences, word_file
from router_core.waiting import wait_for
from tests.doubles.files import docx, pdf
from tests.doubles.ollama import FakeOllama

Writer = Callable[[Path, int], object]
_ROOT = Path(__file__).parents[2]
_SECONDS = 600
_BZIP2 = zipfile.ZIP_BZIP2


def _of(content: Callable[[int], bytes]) -> Writer:
    return lambda path, size: path.write_bytes(content(size))


def _pdf(pages: int) -> bytes:
    return bytes(pdf(*["\n".join(sentences(30))] * pages))


def _query(path: Path, size: int) -> None:
    path.with_name("known.jsonl").write_bytes(inputs.facts(1000))
    path.with_name("known.txt").write_bytes(prose(5000))
    inputs.write_export(path.with_name("known.json"), 5000)
    path.write_bytes(prose(size))


def _sparse(path: Path, size: int) -> None:
    path.touch()
    os.truncate(path, size)


def _endless(path: Path, _: int) -> None:
    path.symlink_to("/dev/zero")


def _repeated(piece: bytes, before: bytes = b"", after: bytes = b"") -> Writer:
    return _of(lambda count: before + piece * count + after)


def _word_bomb(megabyte: bytes, start: bytes = b"", method: int = zipfile.ZIP_DEFLATED) -> Writer:
    return _of(lambda count: word_file(start, *[megabyte] * count, method=method))


def _pdf_bomb(page_megabytes: int) -> Writer:
    return _of(lambda pages: packed_pdf(pages, b" " * page_megabytes * MB))


GROWTH: list[tuple[str, str, str, Writer, int]] = [
    ("A turn, sentences pasted", "turn", "a.txt", _of(prose), 1000),
    ("20 splits of Markdown, blocks", "markdown", "a.md", _of(inputs.markdown), 200),
    ("20 searches of each kind, sentences in the query", "search", "a.txt", _query, 1),
    ("Fact import, facts", "facts", "a.jsonl", _of(inputs.facts), 2000),
    ("History import, messages", "history", "result.json", inputs.write_export, 20_000),
    ("RAMBA import, messages", "ramba", "a.db", inputs.write_ramba, 4000),
    ("Text document, sentences", "document", "a.txt", _of(prose), 10_000),
    ("Markdown document, blocks", "document", "a.md", _of(inputs.markdown), 5000),
    ("PDF, pages", "document", "a.pdf", _of(_pdf), 50),
    ("DOCX, paragraphs", "document", "a.docx", _of(lambda n: docx(*sentences(n))), 2000),
]
REFUSALS: list[tuple[str, str, str, Writer, int]] = [
    ("`/dev/zero` as a chat's input", "line", "zero", _endless, 0),
    ("`/dev/zero` as facts", "facts", "zero", _endless, 0),
    ("A fact of 60 MB", "facts", "a.txt", _repeated(b"#a "), 20 * MB),
    ("A CSV field of 60 MB", "facts", "a.csv", _repeated(b"x", b"fact\n"), 60 * MB),
    ("30 million facts", "facts", "a.txt", _repeated(b"a\n"), 30 * 10**6),
    ("JSON, 10 million levels", "history", "a.json", _repeated(b"["), 10**7),
    ("An export of 9 GB", "history", "a.json", _sparse, 9 * 2**30),
    ("One message of 200 MB", "history", "a.json", _repeated(b"x", b'{"text": "'), 200 * MB),
    ("TOML, a million levels", "settings", "strelka.toml", _repeated(b"a.", b"", b"a=1"), 10**6),
    ("A document of 1 GB", "document", "a.txt", _sparse, 2**30),
    ("A document of 20 million lines", "document", "a.txt", _repeated(b"\n", b"a"), 2 * 10**7),
    ("DOCX that unpacks to 500 MB", "document", "a.docx", _word_bomb(b" " * MB), 500),
    ("DOCX of 100 MB in bzip2", "document", "a.docx", _word_bomb(b" " * MB, b"", _BZIP2), 100),
    ("DOCX with a tag of 60 MB", "document", "a.docx", _word_bomb(b"a" * MB, b"<"), 60),
    (
        "DOCX, 4 million paragraphs",
        "document",
        "a.docx",
        _word_bomb(b"<p><t>a</t></p>" * 10**5),
        40,
    ),
    ("PDF of 50,000 pages", "document", "a.pdf", _pdf_bomb(0), 50_000),
    ("PDF with a page of 70 MB", "document", "a.pdf", _pdf_bomb(70), 1),
    ("PDF that unpacks to 15 GB", "document", "a.pdf", _pdf_bomb(15), 1000),
    ("PNG of 900 megapixels", "image", "a.png", _of(inputs.black_png), 30_000),
]


async def cost(ollama: str, kind: str, name: str, write: Writer, size: int) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        write(file := Path(folder, name), size)
        settings = {"STRELKA_DATA_DIR": f"{folder}/data", "STRELKA_MODEL_EMBED": ""}
        process = await asyncio.create_subprocess_exec(
            sys.executable,
            "-m",
            "benchmarks.limits.work",
            kind,
            file,
            cwd=folder,
            env=settings | {"OLLAMA_HOST": ollama, "PYTHONPATH": str(_ROOT)},
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
        )
        try:
            out, errors = await wait_for(process.communicate(), _SECONDS)
        finally:
            if process.returncode is None:
                process.kill()
        if process.returncode:
            raise SystemExit(errors.decode())
        return {**json.loads(out), "megabytes": file.stat().st_size / MB}


async def growth(ollama: str) -> None:
    print("| Work | Sizes | CPU, s | Ratio | Peak memory, MB | Ratio | Added by the work, MB |")
    for title, kind, name, write, size in GROWTH:
        one, ten = [await cost(ollama, kind, name, write, size * times) for times in (1, 10)]
        if refusal := one["refusal"] or ten["refusal"]:
            raise SystemExit(f"{title}: {refusal}")
        print(
            f"| {title} | {size:,} → {10 * size:,} | {one['seconds']:.2f} → {ten['seconds']:.2f} "
            f"| {ten['seconds'] / one['seconds']:.1f} | {one['peak']:.0f} → {ten['peak']:.0f} "
            f"| {ten['peak'] / one['peak']:.1f} | {one['added']:.0f} → {ten['added']:.0f} |"
        )


async def refusals(ollama: str) -> None:
    print("| Input | CPU, s | Added memory, MB |")
    for title, kind, name, write, size in REFUSALS:
        found = await cost(ollama, kind, name, write, size)
        if not found["refusal"]:
            raise SystemExit(f"{title} was not refused.")
        print(f"| {title} | {found['seconds']:.2f} | {found['added']:.0f} |")
        print(f"    {found['refusal']}", file=sys.stderr)


async def account(ollama: str) -> None:
    print(await cost(ollama, "history", "result.json", inputs.write_export, 10**6))


async def main(parts: list[str]) -> None:
    known = {"growth": growth, "refusals": refusals, "account": account}
    if not {*known, "flat"} >= set(parts):
        raise SystemExit(__doc__)
    async with FakeOllama() as ollama:
        os.environ["OLLAMA_HOST"] = ollama.url
        ollama.otherwise = lambda *_: "That looks fine."
        for part in parts or ("growth", "refusals", "flat"):
            await (flat(ollama) if part == "flat" else known[part](ollama.url))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1:]))
