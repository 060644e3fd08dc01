"""What a reader's light and buzzer say in each state."""

from edge.devices.readers import Feedback, Reader
from edge.door.kiosk import Notice
from edge.door.machine import Phase, State, Step

_FEEDBACK = {
    Phase.OUT_OF_SERVICE: Feedback.OUT_OF_SERVICE,
    Phase.IDLE: Feedback.READY,
    Phase.OPEN: Feedback.GRANTED,
    Phase.DENIED: Feedback.DENIED,
    Phase.LOCKED_OUT: Feedback.DENIED,
}


def give_feedback(reader: Reader, notice: Notice) -> None:
    if isinstance(notice, State):
        reader.feedback(
            Feedback.READY if notice.guided.step == Step.CODE else _FEEDBACK.get(notice.phase, Feedback.BUSY)
        )
