"""All the tables of one database."""

from edge.access.token import Token
from edge.store.administrator_table import AdministratorTable
from edge.store.audit import Log
from edge.store.bundle_table import BundleTable
from edge.store.database import Database
from edge.store.erasures import Erasures
from edge.store.faces import Faces
from edge.store.import_table import ImportTable
from edge.store.learnt import LearntTable
from edge.store.lockouts import Lockouts
from edge.store.person_table import PersonTable
from edge.store.roster_guard import RosterGuard
from edge.store.rules_table import RulesTable
from edge.store.schedule_table import ScheduleTable
from edge.store.shared_table import SharedTable
from edge.store.signed_table import SignedTable
from edge.store.statistics import Health
from edge.store.unlock_request import UnlockRequests


class Store:
    def __init__(self, db: Database) -> None:
        self.db = db
        self.guard = RosterGuard(db)
        self.people = PersonTable(db, self.guard.note_change)
        self.schedules = ScheduleTable(db, self.guard.note_change)
        self.rules = RulesTable(db, self.guard)
        self.erasures = Erasures(db)
        self.imports = ImportTable(db)
        self.unlocks = UnlockRequests(db)
        self.tokens = SignedTable(db, "token", Token)
        self.administrators = AdministratorTable(db)
        self.faces = Faces(db)
        self.learnt = LearntTable(db)
        self.log = Log(db)
        self.lockouts = Lockouts(db)
        self.bundles = BundleTable(db, self.guard.note_change)
        self.shared = SharedTable(db)
        self.health = Health(db)
