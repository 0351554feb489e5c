"""A program that stands in for Tesseract, and finds the same lines in every picture."""

from router_core.documents.formats.ocr import tesseract


def install(folder, monkeypatch, *rows, confidence=95, languages="eng rus", first=""):
    """`first` is a shell command that it runs before it answers."""
    table = ["level"]
    for number, row in enumerate(rows):
        left = 100
        for word in row.split():
            box = (left, 100 + 60 * number, 22 * len(word) + 10, 30)
            table.append("\t".join(map(str, (5, 1, 1, 1, number, 1, *box, confidence, word))))
            left += box[2] + 14
    (folder / "words.tsv").write_text("\n".join(table))
    (program := folder / "tesseract").write_text(
        f'#!/bin/sh\n[ "$1" = --list-langs ] && echo {languages} && exit\n'
        f"{first}\ncat >/dev/null\ncat '{folder}/words.tsv'\n"
    )
    program.chmod(0o755)
    monkeypatch.setattr(tesseract, "folders", lambda: [str(folder)])
