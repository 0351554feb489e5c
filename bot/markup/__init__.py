"""A model's Markdown as Telegram text plus entities, to be sent with `parse_mode=None`."""

from bot.markup.formatted import Formatted, italic, plain
from bot.markup.markdown import from_markdown
from bot.markup.splitting import split
from router_core.text.fences import open_fence

__all__ = ["Formatted", "from_markdown", "italic", "open_fence", "plain", "split"]
