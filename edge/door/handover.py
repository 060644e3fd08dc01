"""Passes the card of somebody who has been accepted to the access panel, and logs what it answers."""

from edge.access.card_formats import encode
from edge.access.credentials import BadgeRead, Bits, Credential, badge_key
from edge.access.entries import Entry
from edge.access.events import Event, Kind
from edge.access.person import Person
from edge.config import CardFormatName, PanelSettings
from edge.devices.panel import Panel, PanelAnswer
from edge.door.loop import Loop
from edge.door.machine import Failure, PanelAnswered, Phase
from edge.site.attempts import Claim

_FAILURES = {
    PanelAnswer.GRANTED: None,
    PanelAnswer.DENIED: Failure.PANEL_DENIED,
    PanelAnswer.NONE: Failure.PANEL_SILENT,
    PanelAnswer.NOT_DELIVERED: Failure.PANEL_SILENT,
}


def card_for(person: Person, credential: Credential | None, name: CardFormatName, *, in_hex: bool) -> Bits | None:
    """The bits that were read, else the claimed badge, else for a name or a face their first badge that fits."""
    if isinstance(credential, BadgeRead) and credential.bits:
        return credential.bits
    claimed = credential and badge_key(credential.text)
    badges = [each for each in person.badges if badge_key(each) == claimed] or person.badges
    # Among hex badges, one that happens to have no letter must not be taken for a decimal number.
    cards = (encode(each, name) for each in badges if ":" in each or not in_hex)
    return next(filter(None, cards), None)


class Handover:
    def __init__(self, loop: Loop, panel: Panel, settings: PanelSettings) -> None:
        self._loop = loop
        self.panel = panel
        self._format = settings.format
        self.seconds = settings.deliver_seconds + settings.answer_seconds  # the longest that a handover takes
        self._awaited: Claim | None = None

    def begin(self, claim: Claim) -> None:
        """Once the accept is in the log."""
        assert claim.person
        if card := card_for(claim.person, claim.credential, self._format, in_hex=self._loop.config.badges_in_hex):
            self._awaited = claim
            self.panel.present(card)
        else:
            self._log(claim, Event.CARD_NOT_SENT, f"the badge does not fit the panel's format, {self._format}")
            self._loop.send(PanelAnswered(Failure.NO_CARD))

    def follow(self) -> None:
        """An answer is logged even when a fault has ended the visit meanwhile."""
        if self._awaited and (answer := self.panel.answer):
            asking = self._loop.state.phase == Phase.ASKING_PANEL
            self._log(self._awaited, Event(answer), None if asking else "interrupted")
            self._awaited = None
            self._loop.send(PanelAnswered(_FAILURES[answer]))

    def _log(self, claim: Claim, outcome: Event, detail: str | None) -> None:
        assert claim.person
        entry = Entry(Kind.DOOR, claim.person.name, outcome, detail=detail, person_id=claim.person.id)
        self._loop.tell(self._loop.connection.site.attempts.conclude(claim, entry, ()))
