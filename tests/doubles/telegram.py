"""The Bot API, holding to Telegram's limits, with chats that a test can write to and read."""

import asyncio
import itertools
import json
import time
from collections import Counter, defaultdict, deque
from contextlib import suppress
from dataclasses import dataclass

from aiohttp import web

from tests.doubles.server import LoopbackServer, until

TOKEN = "42:test-token-that-is-as-long-as-a-real-one"
ME = {"id": 42, "is_bot": True, "first_name": "Strelka", "username": "strelka_test_bot"}
_JSON_FIELDS = {"chat_id", "message_id", "message_thread_id", "offset", "timeout", "entities"}
_JSON_FIELDS |= {"reply_markup", "reply_parameters", "link_preview_options", "commands", "scope"}
_JSON_FIELDS |= {"draft_id", "can_stop"}
_DOWNLOAD_BYTES = 20 * 2**20
_DRAFT_QUOTA = ((20, 5), (40, 30))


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
        self.privacy_mode = False
        self.admin_in = set()
        self.files = {}
        self.serves_files = True
        self.folder = None
        """With one it is a server in --local mode, which gives a file's path in that folder."""
        self.drafts_over_quota = 0
        self._drafted_at = defaultdict(lambda: deque(maxlen=40))
        self.is_handled = None
        """Set by a bot in this process: whether it has finished with an update."""
        self.stalls = Counter()
        """By method: how many of its next calls are never answered."""
        self._failures = defaultdict(deque)
        self._ids = itertools.count(1)
        self._arrived = asyncio.Event()

    def send(self, user, text, chat=None, language="en", **more):
        """Gives the message, whether or not the bot is told of it."""
        message = self._message(chat or user) | {"from": _user(user, language), **more}
        message |= {} if text is None else {"text": text}
        if self._reaches_the_bot(message):
            self.push(message=message)
        return message

    def edit(self, message, text):
        if self._reaches_the_bot(edited := message | {"text": text}):
            self.push(edited_message=edited | {"edit_date": self._message(1, 1)["date"]})

    def file(self, data, **more):
        """What a message's `document`, `voice` or photo size holds."""
        self.files[file_id := f"file{next(self._ids)}"] = data
        return {"file_id": file_id, "file_unique_id": file_id, "file_size": len(data), **more}

    def as_received(self, sent):
        """One of the bot's messages, as a reply or a press carries it."""
        message = self._message(sent["chat_id"], sent["message_id"]) | {"from": ME}
        message |= {key: sent[key] for key in ("text", "reply_markup") if sent.get(key)}
        if topic := sent.get("message_thread_id"):
            message |= {"message_thread_id": topic, "is_topic_message": True}
        return message

    def press(self, user, message, label):
        buttons = itertools.chain(*message["reply_markup"]["inline_keyboard"])
        data = next(button["callback_data"] for button in buttons if label in button["text"])
        query = {"id": "1", "from": _user(user), "chat_instance": "1", "data": data}
        self.push(callback_query=query | {"message": self.as_received(message)})

    def press_stop(self, draft):
        assert draft["can_stop"]
        chat = {"id": draft["chat_id"], "type": "private"}
        self.push(stopped_message_generation={"chat": chat, "draft_id": draft["draft_id"]})

    def add_to_group(self, user, chat):
        member = {"user": ME, "status": "member"}
        change = {"old_chat_member": member | {"status": "left"}, "new_chat_member": member}
        about = {"chat": self._message(chat)["chat"], "from": _user(user), "date": int(time.time())}
        self.push(my_chat_member=about | change)
        self.send(user, None, chat, new_chat_members=[ME])

    def _reaches_the_bot(self, message):
        chat, text = message["chat"]["id"], message.get("text") or message.get("caption") or ""
        is_service = any(key.startswith(("migrate_", "new_chat_")) for key in message)
        if chat > 0 or not self.privacy_mode or chat in self.admin_in or is_service:
            return True
        return text.startswith("/") or message.get("reply_to_message", {}).get("from") == ME

    async def ask(self, user, text, chat=None, **more):
        """Send a message, and give the text of the bot's next one."""
        messages = self.chats[chat or user]
        before = len(messages)
        self.send(user, text, chat, **more)
        update = self.updates[-1]["update_id"] if self.updates else None
        await until(lambda: len(messages) > before)
        if (chat or user) < 0 and self.is_handled:
            # In a group, a message with no buttons may be a preview that is still to be edited.
            async with asyncio.timeout(20):
                while not any(each.get("reply_markup") for each in messages[before:]):
                    if await self.is_handled(update):
                        break
                    await asyncio.sleep(0.005)
        return messages[before]["text"]

    def fail(self, method, code, description, **parameters):
        self._failures[method].append(Refused(code, description, **parameters))

    def called(self, method):
        return [call for call in self.calls if call.method == method]

    def texts(self, chat):
        return [message["text"] for message in self.chats[chat]]

    async def handle(self, request):
        if request.path.startswith(f"/file/bot{TOKEN}/"):
            data = self.files.get(request.path.rpartition("/")[2]) if self.serves_files else None
            return web.Response(status=404) if data is None else web.Response(body=data)
        _, token, method = request.path.split("/")
        form = await request.post()
        fields = {key: json.loads(form[key]) if key in _JSON_FIELDS else form[key] for key in form}
        for key, upload in form.items():
            if isinstance(upload, web.FileField):
                fields[key] = fields["upload"] = upload.file.read()
                fields["file_name"] = upload.filename
        self.calls.append(Call(method, fields, time.monotonic()))
        if self.stalls[method]:
            self.stalls[method] -= 1
            await asyncio.Event().wait()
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
                return ME | {"can_read_all_group_messages": not self.privacy_mode}
            case "getFile":
                return self._file(fields["file_id"])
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
                self._count_draft(self._drafted_at[fields["chat_id"]])
            case "sendPhoto" | "sendDocument":
                return self._message(fields["chat_id"])
            case "sendChatAction" | "setMyCommands" | "answerCallbackQuery" | "deleteWebhook":
                pass
            case _:
                raise Refused(404, "Not Found")
        return True

    def _file(self, file_id):
        if file_id not in self.files:
            raise Refused(400, "Bad Request: invalid file_id")
        if len(self.files[file_id] or b"") > _DOWNLOAD_BYTES and not self.folder:
            raise Refused(400, "Bad Request: file is too big")
        path = str(self.folder / file_id) if self.folder else file_id
        return {"file_id": file_id, "file_unique_id": file_id, "file_path": path}

    def _count_draft(self, earlier):
        now = time.monotonic()
        if any(len(earlier) >= n and now - earlier[-n] < seconds for n, seconds in _DRAFT_QUOTA):
            self.drafts_over_quota += 1
            raise Refused(429, "Too Many Requests: retry after 3", retry_after=3)
        earlier.append(now)

    async def _poll(self, fields):
        wanted = {"update_id", *json.loads(fields["allowed_updates"])}
        self.updates = [
            each
            for each in self.updates
            if each["update_id"] >= fields.get("offset", 0) and each.keys() <= wanted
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

    def push(self, **update):
        self.updates.append({"update_id": next(self._ids), **update})
        self._arrived.set()


def later(pauses=1):
    """A date too far from the last message's for the two to be one thought."""
    return int(time.time()) + 10 * pauses


def _user(user_id, language="en"):
    name = f"User{user_id}"
    return {"id": user_id, "is_bot": False, "first_name": name, "language_code": language}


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
