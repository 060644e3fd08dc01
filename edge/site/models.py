"""The Verifier of a site: its installed bundle and its T_R, as they are now."""

from edge.bundle.reader import Bundle
from edge.config import Config, t_r_in_force
from edge.matching.verifier import Verifier
from edge.site.preferences import Preferences
from edge.store.bundle_table import STARTER
from edge.store.state import Store


class Models:
    def __init__(self, store: Store, preferences: Preferences, config: Config, given: Bundle | None) -> None:
        """A bundle that is `given` takes the place of the installed one."""
        self._store, self._preferences, self._config, self._given = store, preferences, config, given
        self._loaded: tuple[str, Verifier] | None = None
        self.t_r: float | None = None  # comes before every other choice

    def verifier(self) -> Verifier:
        installed = "" if self._given else self._store.bundles.names()[0]  # first, so that an install meanwhile is seen
        if self._loaded is None or self._loaded[0] != installed:
            bundle = self._given or self._store.bundles.current()
            self._loaded = installed, Verifier(bundle, self._config.threads, gallery=self._store.faces)
        _, verifier = self._loaded
        verifier.t_r = t_r_in_force(verifier.calibration, self._config, self.t_r, self._preferences.t_r)
        return verifier

    @property
    def only_the_starter(self) -> bool:
        """Whether the loaded models are the starter's, for want of any choice."""
        return self._loaded is not None and self._loaded[0] == STARTER
