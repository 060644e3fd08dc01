"""The API's tokens."""

from starlette.responses import Response

from edge.access.token import Scope
from edge.errors import FacelatchError
from edge.site.tokens import DEFAULT_SCOPES
from edge.web.admin.call import Call


def listing(call: Call) -> Response:
    return call.page("tokens.html", tokens=call.site.tokens.all(), scopes=list(Scope), usual=DEFAULT_SCOPES)


def change(call: Call) -> Response:
    if name := call.field("revoke"):
        call.site.tokens.revoke(name)
        return call.done("/admin/tokens", f"The token {name} is revoked.")
    if not (scopes := [each for each in Scope if each in call.form.getlist("scope")]):
        raise FacelatchError("a token needs at least one scope")
    return call.part("new-token.html", name=call.field("name"), secret=call.site.tokens.add(call.field("name"), scopes))
