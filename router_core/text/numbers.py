"""Numbers as people write them: "1,5", "1 000" and "1,234.5"."""

import re


def plain_number(written: str, decimal_mark: str = ".") -> str:
    """Returns it ungrouped, with a point. `decimal_mark` settles "1,234", which can be either."""
    written = re.sub("[ _]", "", written)
    marks = re.findall("[.,]", written)
    if len(set(marks)) == 2 or (len(marks) == 1 and not is_ambiguous(written)):
        decimal_mark = marks[-1]
    elif len(marks) > 1:
        return re.sub("[.,]", "", written)
    whole, mark, fraction = written.partition(decimal_mark)
    return re.sub("[.,]", "", whole) + (f".{fraction}" if mark else "")


def is_ambiguous(written: str) -> bool:
    return re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", written) is not None
