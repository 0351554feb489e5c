"""A model's Markdown as Telegram text plus entities, to be sent with `parse_mode=None`."""

from bot.telegram.markup.formatted import Formatted, bold, italic, plain
from bot.telegram.markup.markdown import from_markdown
from bot.telegram.markup.splitting import split

__all__ = ["Formatted", "bold", "from_markdown", "italic", "plain", "split"]
