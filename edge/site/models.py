"""The Verifier of a site: its installed bundle and its T_R, as they are now."""

from collections.abc import Callable

from edge.bundle.reader import Bundle
from edge.config import Config, t_r_in_force
from edge.matching.acquaintance import Acquaintance
from edge.matching.verifier import Verifier
from edge.site.clock import Clock
from edge.site.preferences import Preferences
from edge.store.bundle_table import STARTER
from edge.store.state import Store


class Models:
    def __init__(
        self, store: Store, preferences: Preferences, clock: Clock, config: Config, given: Bundle | None
    ) -> None:
        """A bundle that is `given` takes the place of the installed one."""
        self._store = store
        self._preferences = preferences
        self._config = config
        self._given = given
        self._clock = clock
        self._loaded: tuple[str, Verifier] | None = None
        self.at_hand: Callable[[], Bundle | None] = lambda: None  # one that is in memory already, and may be it
        self.t_r: float | None = None  # comes before every other choice

    def verifier(self) -> Verifier:
        installed = "" if self._given else self._store.bundles.names()[0]  # first, so that an install meanwhile is seen
        if not self._has_loaded(installed):
            bundle = self._given or self._installed(installed)
            self._loaded = (
                installed,
                Verifier(bundle, self._config.threads or bundle.threads, gallery=self._store.faces),
            )
        assert self._loaded
        _, verifier = self._loaded
        verifier.t_r = t_r_in_force(verifier.calibration, self._config, self.t_r, self._preferences.t_r)
        verifier.today = self._clock.today
        verifier.learns &= self._config.attempts.learning
        return verifier

    def acquaintance(self, person: str) -> Acquaintance | None:
        """What the installed models have learnt of them. They need not be loaded."""
        name = self._given.name if self._given else self._store.bundles.names()[0]
        return self._store.faces.acquaintance(person, Bundle.read().name if name == STARTER else name)

    def _has_loaded(self, installed: str) -> bool:
        if self._loaded is None:
            return False
        name, verifier = self._loaded
        return name == installed and (self._given is not None or self._runs_as_chosen(verifier.bundle, name))

    def _runs_as_chosen(self, bundle: Bundle, name: str) -> bool:
        return bundle.in_floats == self._store.bundles.runs_in_floats(name)

    def _installed(self, name: str) -> Bundle:
        bundle = self.at_hand()
        if bundle and bundle.name == name and self._runs_as_chosen(bundle, name):
            return bundle
        bundle = self._store.bundles.current()
        return bundle.with_network_loaded(self._config.threads or bundle.threads)

    @property
    def only_the_starter(self) -> bool:
        """Whether the loaded models are the starter's, for want of any choice."""
        return self._loaded is not None and self._loaded[0] == STARTER
