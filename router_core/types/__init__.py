"""The values that pass between the core, the store and the front ends."""

from router_core.types.chats import (
    BUILT_IN_ROLES,
    FAST,
    GLOBAL,
    INFRA,
    OWNER,
    SMART,
    ChatContext,
    ClientOptions,
    FrontEnd,
    Preferences,
    Role,
    Scope,
    Session,
    chat_scope,
    user_scope,
    utc_now,
)
from router_core.types.documents import Citation, DocumentPassage, DocumentSize, Excerpt, Span, Unit
from router_core.types.memory import (
    About,
    ArchivedMessage,
    Author,
    Change,
    Exchange,
    Fact,
    ImportedMessage,
    NewFact,
    Origin,
    Passage,
    Proposal,
    Recalled,
    SortedBy,
    Source,
    Summary,
    Topic,
    Version,
    Window,
    WindowChange,
)
from router_core.types.requests import Caller, Material, SourceText, TurnRequest
from router_core.types.tools import CallOutcome, FactUpdate, ToolCall, ToolSchema, ToolUse
from router_core.types.turns import (
    ChatMessage,
    Correction,
    Detour,
    Ending,
    Escalation,
    Fault,
    FaultKind,
    Omission,
    Reason,
    Route,
    Signal,
    TokenOdds,
    Trace,
    Turn,
    Verdict,
)
from router_core.types.web import Leave, Lookup, Miss, WebMode, WebSource, WebUse
