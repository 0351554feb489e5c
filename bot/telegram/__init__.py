"""The Telegram rendering of a turn, and the bot's commands."""
