"""Recognises commands that destroy data."""

import re

_REST = r"[^\n|;&`]{0,200}"
_ALWAYS_DESTRUCTIVE = (
    "zpool destroy|zpool labelclear|zfs destroy|zfs rollback|qm destroy|pct destroy|lvremove"
    "|vgremove|pvremove|lvreduce|blkdiscard|cryptsetup luksFormat|btrfs subvolume delete"
    "|docker volume rm|git reset --hard|terraform destroy|kubectl delete|reset-configuration"
)
_DESTRUCTIVE = {
    "rm -rf": rf"rm(?= ){_REST} (?:-[a-zA-Z]*[rR][a-zA-Z]*|--recursive)\b",
    "dd": rf"dd(?= ){_REST} of=(?!/dev/null)",
    "mkfs": r"mkfs\b|mke2fs\b|mkswap /dev/",
    "wipefs": rf"wipefs(?= ){_REST} (?:-[a-z]*a|--all)",
    "sgdisk --zap-all": rf"sgdisk(?= ){_REST} (?:-[Zzo]\b|--zap|--clear)",
    "parted": rf"parted(?= ){_REST} (?:mklabel|rm)\b",
    "> /dev/…": r"> ?/dev/(?:sd|vd|nvme|mmcblk)",
    "find -delete": rf"find(?= ){_REST} (?:-delete|-exec rm)\b",
    "rsync --delete": rf"rsync(?= ){_REST} --delete",
    "mdadm": rf"mdadm(?= ){_REST} (?:--create|-C|--zero-superblock)\b",
    "docker prune": r"docker (?:system|volume) prune\b",
    "docker compose down -v": rf"docker[ -]compose{_REST} down{_REST} (?:-v|--volumes)\b",
    "git clean": r"git clean -[a-z]*f",
    "git push --force": rf"git push{_REST} (?:-f|--force)(?![\w-])",
    "DROP": r"(?i:drop (?:database|table|schema) (?:if exists )?[\w.`\"]+ ?;)"
    r"|DROP (?:DATABASE|TABLE)",
    "TRUNCATE": r"TRUNCATE TABLE\b",
    **{command: rf"{command}\b" for command in _ALWAYS_DESTRUCTIVE.split("|")},
    "shred": r"shred (?:-|/)",
}
_PATTERNS = {name: re.compile(rf"(?<![\w-])(?:{each})") for name, each in _DESTRUCTIVE.items()}
# What this removes is still in the repository.
_HARMLESS = re.compile(r"\bgit rm\b")


def destructive_commands(answer: str) -> tuple[str, ...]:
    text = _HARMLESS.sub("", re.sub(r"[ \t]+", " ", answer.replace("\\\n", " ")))
    return tuple(name for name, pattern in _PATTERNS.items() if pattern.search(text))
