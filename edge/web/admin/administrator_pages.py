"""The administrators. Nobody removes or demotes themselves here, so one who can manage them always remains."""

from starlette.responses import Response

from edge.access.administrator import Administrator, Role
from edge.errors import FacelatchError
from edge.site.administrators import LONGEST_PASSWORD, SHORTEST_PASSWORD
from edge.web.admin.call import Call

_PAGE = "/admin/administrators"


def listing(call: Call) -> Response:
    return call.page(
        "administrators.html",
        administrators=call.site.administrators.all(),
        roles=[(each, each) for each in Role],
        shortest=SHORTEST_PASSWORD,
        longest=LONGEST_PASSWORD,
    )


def add(call: Call) -> Response:
    added = call.site.administrators.add(call.field("name"), _role(call), _password(call))
    return call.done(_PAGE, f"Added {added.name}, as {added.role}.")


def change(call: Call) -> Response:
    administrators = call.site.administrators
    with call.site.transaction():
        before = administrators.need(call.field("name"))
        if call.field("remove"):
            _require_another(call, before)
            administrators.remove(before.name)
            return call.done(_PAGE, f"{before.label} is removed, and signed out.")
        # A role that is sent as it was shown stays, so that an old tab gives back none that was taken away.
        if call.field("role") != call.field("shown_role"):
            _require_another(call, before)
            administrators.set_role(before.name, _role(call))
        if password := _password(call):
            administrators.set_password(password, before.name)
        changed = administrators.need(before.name) != before
    return call.done(_PAGE, f"{before.label} is changed, and signed out." if changed else "Nothing was changed.")


def _require_another(call: Call, administrator: Administrator) -> None:
    if administrator.name == call.administrator.name:
        raise FacelatchError("only another administrator can remove you or change your role")


def _role(call: Call) -> Role:
    if (name := call.field("role")) not in list(Role):
        raise FacelatchError(f"there is no role {name[:40]!r}: there are {', '.join(Role)}")
    return Role(name)


def _password(call: Call) -> str:
    """Gives the password as it was typed, with any spaces around it."""
    password = call.form.get("password")
    return password if isinstance(password, str) else ""
