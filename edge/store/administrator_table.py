"""The administrators. The one without a name is only a password, where every format has kept it."""

from edge.access.administrator import UNNAMED, Administrator, Role
from edge.access.person import name_key
from edge.store.database import Database
from edge.store.signed_table import SignedTable

_PASSWORD = "password"


class AdministratorTable:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._named = SignedTable(db, "administrator", Administrator)

    def get(self, name: str) -> Administrator | None:
        if key := name_key(name):
            return self._named.get(key)
        password_hash = self._db.get(_PASSWORD)
        return Administrator(UNNAMED, Role.ADMIN, password_hash) if password_hash else None

    def all(self) -> list[Administrator]:
        unnamed = self.get(UNNAMED)
        return [unnamed, *self._named.all()] if unnamed else self._named.all()

    def put(self, administrator: Administrator) -> None:
        if administrator.name:
            self._named.put(name_key(administrator.name), administrator)
        else:
            self._db.set(_PASSWORD, administrator.password_hash)

    def delete(self, administrator: Administrator) -> None:
        if administrator.name:
            self._named.delete(name_key(administrator.name))
        else:
            self._db.set(_PASSWORD, None)
