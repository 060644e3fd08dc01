"""Who may use the admin pages, and for what."""

from enum import StrEnum

from msgspec import Struct

UNNAMED = ""  # the administrator whose password `facelatch password` sets


class Role(StrEnum):
    """Each may do all that those before it may."""

    DESK = "desk"  # manages people, and reads the log
    ADMIN = "admin"

    def includes(self, other: "Role") -> bool:
        in_order = list(Role)
        return in_order.index(self) >= in_order.index(other)


class Administrator(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    role: Role
    password_hash: str
    revision: int = 1  # so that a role which is changed and changed back revives no session

    @property
    def label(self) -> str:
        return self.name or "(no name)"

    @property
    def actor(self) -> str:
        """The log names them by this."""
        return f"administrator {self.name}" if self.name else "administrator"
