"""Says what the screen shows, with or without a screen. Its words are the prompts, so never a name or a PIN."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from edge.devices.speaker import Speaker
from edge.devices.speech import Utterance
from edge.devices.tones import Tone
from edge.door.kiosk import Kiosk, Notice
from edge.door.machine import Phase, State
from edge.web.kiosk.prompts import Language, View, read_language, view_of

_PROMPT_TONES = {"turn-left": Tone.TURN_LEFT, "turn-right": Tone.TURN_RIGHT, "announced": None}
_PHASE_TONES = {
    Phase.OPEN: Tone.ACCEPT,
    Phase.DENIED: Tone.DENY,
    Phase.ADVISING: Tone.TRY_AGAIN,
    Phase.PIN: Tone.PIN,
    Phase.LOCKED_OUT: Tone.LOCKED_OUT,
    Phase.OUT_OF_SERVICE: Tone.OUT_OF_SERVICE,
}
_VERDICTS = (Phase.OPEN, Phase.DENIED, Phase.LOCKED_OUT)


class Voice:
    """A listener on the kiosk."""

    def __init__(self, speaker: Speaker, language: Language) -> None:
        self._speaker = speaker
        self._language = language
        self._view: View | None = None
        self._phase: Phase | None = None

    def __call__(self, notice: Notice) -> None:
        if isinstance(notice, State) and not notice.starting:
            self._announce(notice)

    def _announce(self, state: State) -> None:
        view_before = self._view
        phase_before = self._phase
        view = view_of(state, view_before, self._language)
        self._view = view
        self._phase = state.phase
        changed = view_before is None or _words_of(view) != _words_of(view_before)
        # The same hint twice changes only the count on the screen, which a blind visitor would miss.
        asks_again = state.phase == Phase.ADVISING and phase_before != Phase.ADVISING
        if changed or asks_again:
            tone = _PROMPT_TONES.get(view.key, _PHASE_TONES.get(state.phase))
            # A verdict can take longer to say than it stays on the screen.
            after_verdict = state.phase == Phase.IDLE and phase_before in _VERDICTS
            self._speaker.say(Utterance(tone, _words_of(view)), interrupt=not after_verdict)


def _words_of(view: View) -> str:
    return f"{view.headline}. {view.line}"


@contextmanager
def speak_prompts(kiosk: Kiosk) -> Iterator[None]:
    code = kiosk.config.screen.language
    language = read_language(code)
    with closing(Speaker(kiosk.config.sound, code)) as speaker:
        kiosk.listeners.append(Voice(speaker, language))
        yield
