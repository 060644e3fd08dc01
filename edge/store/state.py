"""All the tables of one database."""

from edge.store.audit import Log
from edge.store.bundle_table import BundleTable
from edge.store.database import Database
from edge.store.faces import Faces
from edge.store.lockouts import Lockouts
from edge.store.person_table import PersonTable
from edge.store.schedule_table import ScheduleTable
from edge.store.statistics import Health
from edge.store.token_table import TokenTable


class Store:
    def __init__(self, db: Database) -> None:
        self.db = db
        self.people = PersonTable(db)
        self.schedules = ScheduleTable(db)
        self.tokens = TokenTable(db)
        self.faces = Faces(db)
        self.log = Log(db)
        self.lockouts = Lockouts(db)
        self.bundles = BundleTable(db)
        self.health = Health(db)
