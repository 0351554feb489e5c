"""The Bot API, holding to Telegram's limits, with chats that a test can write to and read."""

import asyncio
import itertools
import json
import time
from collections import defaultdict, deque
from contextlib import suppress
from dataclasses import dataclass

from aiohttp import web

from tests.doubles.server import LoopbackServer, until

TOKEN = "42:test-token-that-is-as-long-as-a-real-one"
ME = {"id": 42, "is_bot": True, "first_name": "Strelka", "username": "strelka_test_bot"}
_JSON_FIELDS = {"chat_id", "message_id", "message_thread_id", "offset", "timeout", "entities"}
_JSON_FIELDS |= {"reply_markup", "reply_parameters", "link_preview_options", "commands"}


@dataclass
class Call:
    method: str
    fields: dict
    at: float


class Refused(Exception):
    def __init__(self, code, description, **parameters):
        self.body = {"ok": False, "error_code": code, "description": description}
        self.body |= {"parameters": parameters} if parameters else {}


class FakeTelegram(LoopbackServer):
    def __init__(self):
        self.calls = []
        self.chats = defaultdict(list)
        """The bot's messages, as they stand after every edit."""
        self.updates = []
        self.delivered_at = None
        self._failures = defaultdict(deque)
        self._ids = itertools.count(1)
        self._arrived = asyncio.Event()

    def send(self, user, text, chat=None, language="en", **more):
        message = self._message(chat or user) | {"from": _user(user, language), **more}
        self._push(message=message | ({} if text is None else {"text": text}))

    def press(self, user, message, label):
        buttons = itertools.chain(*message["reply_markup"]["inline_keyboard"])
        data = next(button["callback_data"] for button in buttons if label in button["text"])
        pressed = self._message(message["chat_id"], message["message_id"])
        pressed |= {"text": message["text"]}
        query = {"id": "1", "from": _user(user), "chat_instance": "1", "message": pressed}
        self._push(callback_query=query | {"data": data})

    async def ask(self, user, text, chat=None, **more):
        """Send a message, and give the text of the bot's next one."""
        messages = self.chats[chat or user]
        before = len(messages)
        self.send(user, text, chat, **more)
        await until(lambda: len(messages) > before)
        return messages[before]["text"]

    def fail(self, method, code, description, **parameters):
        self._failures[method].append(Refused(code, description, **parameters))

    def called(self, method):
        return [call for call in self.calls if call.method == method]

    def texts(self, chat):
        return [message["text"] for message in self.chats[chat]]

    async def handle(self, request):
        _, token, method = request.path.split("/")
        form = await request.post()
        fields = {key: json.loads(form[key]) if key in _JSON_FIELDS else form[key] for key in form}
        fields |= {
            key: form[key].file.read() for key in form if isinstance(form[key], web.FileField)
        }
        self.calls.append(Call(method, fields, time.monotonic()))
        try:
            if token != f"bot{TOKEN}":
                raise Refused(401, "Unauthorized")
            if self._failures[method]:
                raise self._failures[method].popleft()
            return web.json_response({"ok": True, "result": await self._result(method, fields)})
        except Refused as refusal:
            return web.json_response(refusal.body, status=refusal.body["error_code"])

    async def _result(self, method, fields):
        match method:
            case "getMe":
                return ME
            case "getUpdates":
                return await self._poll(fields)
            case "sendMessage":
                _check_text(fields)
                message = self._message(fields["chat_id"])
                self.chats[fields["chat_id"]].append(fields | {"message_id": message["message_id"]})
                return message
            case "editMessageText":
                return self._edit(fields)
            case "sendMessageDraft":
                if fields["chat_id"] < 0:
                    raise Refused(400, "Bad Request: TEXTDRAFT_PEER_INVALID")
                _check_text(fields)
            case "sendPhoto":
                return self._message(fields["chat_id"])
            case "sendChatAction" | "setMyCommands" | "answerCallbackQuery":
                pass
            case _:
                raise Refused(404, "Not Found")
        return True

    async def _poll(self, fields):
        self.updates = [
            each for each in self.updates if each["update_id"] >= fields.get("offset", 0)
        ]
        if not self.updates:
            self._arrived.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._arrived.wait(), fields["timeout"])
        self.delivered_at = time.monotonic() if self.updates else self.delivered_at
        return self.updates

    def _edit(self, fields):
        _check_text(fields)
        for message in self.chats[fields["chat_id"]]:
            if message["message_id"] == fields["message_id"]:
                content = {key: fields.get(key) for key in ("text", "entities", "reply_markup")}
                if all(message.get(key) == value for key, value in content.items()):
                    raise Refused(400, "Bad Request: message is not modified")
                message.update(content)
                return self._message(fields["chat_id"], fields["message_id"])
        raise Refused(400, "Bad Request: message to edit not found")

    def _message(self, chat, message_id=None):
        return {
            "message_id": message_id or next(self._ids),
            "date": int(time.time()),
            "chat": {"id": chat, "type": "private" if chat > 0 else "supergroup"},
        }

    def _push(self, **update):
        self.updates.append({"update_id": next(self._ids), **update})
        self._arrived.set()


def _user(user_id, language="en"):
    return {"id": user_id, "is_bot": False, "first_name": "User", "language_code": language}


def _check_text(fields):
    text = fields.get("text", "")
    if not text.strip():
        raise Refused(400, "Bad Request: message text is empty")
    if len(text) > 4096:
        raise Refused(400, "Bad Request: message is too long")
    units = len(text.encode("utf-16-le")) // 2
    if any(each["offset"] + each["length"] > units for each in fields.get("entities", [])):
        raise Refused(400, "Bad Request: can't parse entities")
    for row in fields.get("reply_markup", {}).get("inline_keyboard", []):
        if any(len(button["callback_data"].encode()) > 64 for button in row):
            raise Refused(400, "Bad Request: BUTTON_DATA_INVALID")
