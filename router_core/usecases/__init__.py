"""All that a person can have done outside a turn, for commands, the command line and HTTP.

A use case takes a `Caller`, checks their rights, acts, and returns values for a front end to put
into words. It raises `Rejected` when it will not act.
"""

from dataclasses import dataclass

from router_core.actions.journal import Journal
from router_core.errors import Rejected
from router_core.settings import Settings
from router_core.store.lists import ListItem
from router_core.store.members import Member
from router_core.store.mentions import FilePassage
from router_core.store.reminders import Reminder
from router_core.store.usage import Usage
from router_core.types import Caller
from router_core.usecases.administration import Administration
from router_core.usecases.alerts import Alerts
from router_core.usecases.conversations import Conversations
from router_core.usecases.dialogs import Dialogs
from router_core.usecases.documents import Documents
from router_core.usecases.edits import Edits
from router_core.usecases.executor import Executor
from router_core.usecases.facts import Facts
from router_core.usecases.forgetting import ForgetRequests
from router_core.usecases.imports import Imports
from router_core.usecases.inspection import Inspection
from router_core.usecases.lists import Lists
from router_core.usecases.members import Members
from router_core.usecases.models import Models
from router_core.usecases.preferences import ChatPreferences
from router_core.usecases.reminders import Reminders
from router_core.usecases.searches import Searches
from router_core.usecases.user_data import PersonalData
from router_core.usecases.watches import Watches
from router_core.usecases.web import WebRequests

# With the stored records that use cases return, so that a command needs no import of the store.
__all__ = [
    "Caller",
    "FilePassage",
    "ListItem",
    "Member",
    "Rejected",
    "Reminder",
    "Usage",
    "UseCases",
]


@dataclass(frozen=True)
class UseCases:
    settings: Settings
    administration: Administration
    alerts: Alerts
    conversations: Conversations
    dialogs: Dialogs
    documents: Documents
    edits: Edits
    execute: Executor
    facts: Facts
    forgetting: ForgetRequests
    imports: Imports
    inspection: Inspection
    journal: Journal
    lists: Lists
    members: Members
    models: Models
    preferences: ChatPreferences
    reminders: Reminders
    searches: Searches
    user_data: PersonalData
    watches: Watches
    web: WebRequests
