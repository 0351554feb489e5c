"""Code that is too long to copy from a phone's screen, as files."""

from collections.abc import Iterator

from bot.commands.call import File
from bot.markup.blocks import Block, parse_blocks

_LONG_CHARS, _LONG_LINES = 3000, 80
_MAX_FILES = 3
_EXTENSIONS = {
    **{"python": "py", "bash": "sh", "shell": "sh", "javascript": "js", "typescript": "ts"},
    **{"rust": "rs", "c++": "cpp", "csharp": "cs", "kotlin": "kt", "ruby": "rb", "nginx": "conf"},
    **{"powershell": "ps1", "markdown": "md", "golang": "go", "hcl": "tf", "terraform": "tf"},
    **{name: name for name in ("py", "sh", "js", "ts", "c", "cpp", "go", "java", "php", "lua")},
    **{name: name for name in ("sql", "json", "yaml", "yml", "toml", "ini", "xml", "html", "css")},
}


def code_files(answer: str) -> list[File]:
    if len(answer) < _LONG_CHARS and answer.count("\n") < _LONG_LINES:
        return []
    long = [
        node
        for node in _fences(parse_blocks(answer))
        if len(node.content) >= _LONG_CHARS or node.content.count("\n") >= _LONG_LINES
    ]
    files = []
    for number, node in enumerate(long[:_MAX_FILES], 1):
        extension = _EXTENSIONS.get(node.info.strip().partition(" ")[0].lower(), "txt")
        name = f"code-{number}.{extension}" if long[1:] else f"code.{extension}"
        files.append(File(name, node.content.encode(errors="replace")))
    return files


def _fences(blocks: list[Block]) -> Iterator[Block]:
    for block in blocks:
        yield from [block] if block.type == "fence" else _fences(block.children)
