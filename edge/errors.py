"""Faults in what a user supplied. Each message is one line that names the cause."""


class FacelatchError(ValueError):
    """The command prints these without a traceback and exits with 2."""


class PhotoError(FacelatchError):
    """A photo, frame or video cannot be read."""


class BundleError(FacelatchError):
    """A bundle, or a model meant for one, is damaged, too new or of the wrong kind."""


class EnrolmentError(FacelatchError):
    """The photos or the name cannot be enrolled."""


class EnrolmentDoubtError(EnrolmentError):
    """A strict enrolment met a face that has another name, a name that has another face, or a stranger's photo."""

    def __init__(self, *doubts: str) -> None:
        super().__init__("; ".join(doubts))
        self.doubts = doubts


class EnrolmentWarning(UserWarning):
    """The same doubts, where the enrolment went ahead."""


class UnknownPersonError(FacelatchError):
    """Nobody is enrolled under the claimed name."""


class AmbiguousNameError(FacelatchError):
    """It names the candidates."""


class UnknownScheduleError(FacelatchError):
    """No schedule has that name."""


class TakenError(FacelatchError):
    """A name, a badge or an id is somebody else's, or a schedule is in use."""


class StaleError(FacelatchError):
    """An edit was made on a revision that is no longer the latest."""


class FollowerError(FacelatchError):
    """The roster is another machine's to change."""


class ServerError(FacelatchError):
    """The site's server cannot be used."""


class StoreError(FacelatchError):
    """The people's database cannot be used."""


class NoStoreError(StoreError):
    """The state folder holds no door."""


class DamagedStoreError(StoreError):
    """Its database is lost or damaged, or does not go with its key. It is not merely busy or full."""


class DataError(FacelatchError):
    """A data set, a run folder or a setting cannot be used."""


class DeviceError(FacelatchError):
    """A camera, a pin, a reader or a port cannot be used."""


class LastingDeviceError(DeviceError):
    """Another try would do harm, so none is made while the error stands."""

    def stands(self) -> bool:
        return True
