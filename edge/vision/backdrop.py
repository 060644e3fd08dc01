"""What a fixed camera sees when nobody is there, after Pan, Sun, Wu and Wang (2011).

A picture that is held before the camera hides that view, or shows its own edges in it. Each tile of the view has a few
appearances, such as by day and by lamplight. Each appearance has a standing, which is how long it has been in view.
"""

from enum import StrEnum
from typing import NamedTuple

import cv2
import numpy as np

from edge.arrays import Array, Pack
from edge.vision.glimpse import (
    COLUMNS,
    HEIGHT,
    ROWS,
    TILE_HEIGHT,
    TILE_WIDTH,
    WIDTH,
    Glimpse,
    corner_of,
    has_corners,
    tiles_of,
)
from edge.vision.screen_edges import framed

SETTLING_SECONDS = 120  # something new joins the backdrop once it has stayed this long, with no face in view

_APPEARANCES = 4
_FIRST_STANDING = SETTLING_SECONDS + 60
_KEPT_STANDING = SETTLING_SECONDS + 90
_MOST_STANDING = 3 * 3600
_FADING = 0.01  # seconds of standing that are lost in each second out of view
_BESIDE_A_FACE = 0.1  # time counts for this much while a face is in view, since it may be a picture's
_DRIFT_SECONDS = 30  # an appearance follows a gradual change in this time
_SAME_PATTERN = 0.64  # a correlation
_PLAIN = 2.5  # a contrast in percent
_CLEAR = 0.8  # a tile counts if this share of it is clear
_ENOUGH_CORNERS = 3  # this many tiles with corners show the backdrop
_RICH = 8  # a view with this many is not bare
_ENOUGH_BESIDE_A_WALL = 1.5  # this will do when a queue hides most of them, and leaves the plain parts
_WALL_SHARE = 0.4
_ENOUGH_AFTER_A_KNOCK = 4.5  # since a search has more chances to find a likeness that is none
_MOST_ZOOM = 0.04
_EDGE_CONTRAST = 4
_EDGE_WORTH = 0.5
_ENOUGH_TILES = 5
_BARE_SHARE = 0.6
_KNOCK = 24  # the view may have moved this many pixels since the last look
_TWIST = 4  # a turn adds this many at its edge
_BLACK = 4  # a mean level
_DARK = 25  # a mean level
_DIM = 0.45  # a share of the face's level
_UNMOVED = np.eye(2, 3)


class Surround(StrEnum):
    """What is around a visitor."""

    DOORWAY = "the doorway is around the face"
    BARE = "the bare wall is around the face"
    UNKNOWN = "the doorway is not known yet"
    DARK = "the doorway is too dark to be seen"
    COVERED = "too little of the doorway is in view"
    HIDDEN = "something hides the doorway"
    FRAMED = "straight edges frame the face"


class _Comparison(NamedTuple):
    tiles: Array  # (tiles, pixels) of the glimpse, in the backdrop's place
    clear: Array  # (tiles,)
    alike: Array  # (tiles, appearances)
    alignment: Array


class Backdrop:
    def __init__(self, kept: Pack | None = None) -> None:
        shape = ROWS * COLUMNS, _APPEARANCES
        self._patterns = np.zeros((*shape, TILE_HEIGHT * TILE_WIDTH), np.float32)
        self._standing = np.zeros(shape, np.float32)
        self._latest = np.zeros(len(self._standing), int)  # the settled appearance of each tile that was seen last
        self._alignment = _UNMOVED  # it leads from the backdrop's pixels to a glimpse's, after any knock
        self._dark = False
        self.in_view = True  # the doorway was seen at the last look
        if kept:
            self._patterns = kept["patterns"].astype(np.float32)
            self._standing = kept["standing"]
            self._latest = kept["latest"]
            self._alignment = kept["alignment"]
        self._corners = has_corners(self._patterns).reshape(shape)

    @property
    def known(self) -> bool:
        return bool(self._settled.any())

    @property
    def _settled(self) -> Array:
        return np.asarray(self._standing >= SETTLING_SECONDS)

    def kept(self) -> Pack:
        """Only what has stayed quite still for half a minute or more, as no person does."""
        lasting = self._standing >= _KEPT_STANDING
        patterns = np.where(lasting[..., None], self._patterns, 0).astype(np.float16)
        standing = np.where(lasting, self._standing, 0)
        return {"patterns": patterns, "standing": standing, "latest": self._latest, "alignment": self._alignment}

    def is_unchanged(self, glimpse: Glimpse) -> bool:
        """If so, there is no need to look for people in it."""
        seen = self._compared(glimpse, self._alignment)
        return glimpse.level < _BLACK or bool(self._explained(seen)[seen.clear].all())

    def watch(self, glimpse: Glimpse, seconds: float) -> bool:
        """Learns from a glimpse between visits that stands for so long. True once a wholly new view settles."""
        self._dark = glimpse.level < _DARK
        if glimpse.level < _BLACK:
            return False
        seen = self._best_comparison(glimpse)
        self._alignment = seen.alignment
        self.in_view = not self.known or self._surround(seen) != Surround.HIDDEN
        self._learn(seen, seconds * (_BESIDE_A_FACE if glimpse.people else 1))
        if self.in_view or self._surround(self._compared(glimpse, self._alignment)) == Surround.HIDDEN:
            return False
        self.in_view = True
        return not self._dark

    def around(self, glimpse: Glimpse, face_level: float) -> Surround:
        """What surrounds the first of the glimpse's people."""
        if not self.known:
            return Surround.UNKNOWN
        seen = self._best_comparison(glimpse)
        surround = self._surround(seen)
        if surround in (Surround.DOORWAY, Surround.BARE):
            return Surround.FRAMED if framed(glimpse, self._explained(seen), self._matching_corners(seen)) else surround
        behind = glimpse.grey[glimpse.clear > 0]
        if self._dark and behind.size and np.percentile(behind, 75) < max(_DARK, _DIM * face_level):
            return Surround.DARK  # the screen's light reaches the face, and not what is behind it
        return surround

    def _compared(self, glimpse: Glimpse, alignment: Array) -> _Comparison:
        detail = glimpse.detail
        clear = glimpse.clear
        if alignment is not _UNMOVED:
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            detail, clear = (cv2.warpAffine(each, alignment, (WIDTH, HEIGHT), flags=flags) for each in (detail, clear))
        tiles = tiles_of(detail)
        clear_tiles = tiles_of(clear).mean(axis=1) >= _CLEAR
        contrast = _contrast(tiles)[:, None]
        known_contrast = _contrast(self._patterns)
        products = np.einsum("tap,tp->ta", self._patterns, tiles) / tiles.shape[1]
        alike = (products > _SAME_PATTERN * contrast * known_contrast) | (np.maximum(contrast, known_contrast) < _PLAIN)
        alike &= (self._standing > 0) & clear_tiles[:, None]
        return _Comparison(tiles, clear_tiles, alike, alignment)

    def _best_comparison(self, glimpse: Glimpse) -> _Comparison:
        """Where few of the expected corners match, the camera may have moved."""
        seen = self._compared(glimpse, self._alignment)
        found = self._evidence(seen)
        expected = self._expected_corners(seen)
        if found >= max(expected.sum() / 2, _ENOUGH_CORNERS) or expected.sum() < _ENOUGH_CORNERS:
            return seen
        moved = (self._compared(glimpse, each) for each in self._realignments(glimpse, np.flatnonzero(expected)))
        best = max(moved, key=self._evidence, default=seen)
        return best if self._evidence(best) > max(found, _ENOUGH_AFTER_A_KNOCK) else seen

    def _realignments(self, glimpse: Glimpse, tiles: Array) -> list[Array]:
        """Gives alignments by the shift that most of those tiles agree on, without and with a turn.

        A knock changes no size.
        """
        sizes = WIDTH + 2 * _KNOCK, HEIGHT + 2 * _KNOCK
        padding = np.array([[1, 0, -_KNOCK], [0, 1, -_KNOCK], [0, 0, 1]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        detail = cv2.warpAffine(glimpse.detail, self._alignment @ padding, sizes, flags=flags)
        corners = np.array([corner_of(tile) for tile in tiles])
        patterns = self._patterns[tiles, self._latest[tiles]].reshape(-1, TILE_HEIGHT, TILE_WIDTH)
        windows = (detail[y : y + TILE_HEIGHT + 2 * _KNOCK, x : x + TILE_WIDTH + 2 * _KNOCK] for x, y in corners)
        # (tiles, shifts down, shifts across)
        fits = np.array([cv2.matchTemplate(*pair, cv2.TM_CCORR_NORMED) for pair in zip(windows, patterns, strict=True)])
        nearby = np.ones((2 * _TWIST + 1, 2 * _TWIST + 1), np.uint8)
        votes = sum(np.maximum(cv2.dilate(each, nearby) - _SAME_PATTERN, 0) for each in fits)
        near_the_best = cv2.dilate((votes == np.max(votes)).astype(np.uint8), nearby)
        best = [cv2.minMaxLoc(each, near_the_best)[1::2] for each in fits]
        found = np.array([fit > _SAME_PATTERN for fit, _ in best])
        before = corners[found] + np.array([TILE_WIDTH - 1, TILE_HEIGHT - 1]) / 2
        after = before + np.array([place for _, place in best])[found] - _KNOCK
        if len(before) < 2:
            return []
        moves = [np.column_stack([np.eye(2), np.median(after - before, axis=0)])]
        turned, _ = cv2.estimateAffinePartial2D(before, after, ransacReprojThreshold=1.2)
        if turned is not None and abs(np.hypot(*turned[0, :2]) - 1) <= _MOST_ZOOM:
            moves.append(turned)
        return [self._alignment @ np.vstack([move, [0, 0, 1]]) for move in moves]

    def _explained(self, seen: _Comparison) -> Array:
        """Whether each tile shows one of its settled appearances."""
        return np.asarray((seen.alike & self._settled).any(axis=1))

    def _matching_corners(self, seen: _Comparison) -> Array:
        return np.asarray((seen.alike & self._settled & self._corners).any(axis=1))

    def _evidence(self, seen: _Comparison) -> float:
        """The evidence is counted in tiles with corners.

        A tile with a single edge counts for less, and only beside such a one.
        """
        corners = self._matching_corners(seen)
        edges = self._explained(seen) & (seen.tiles.std(axis=1) > _EDGE_CONTRAST) & ~corners
        return float(corners.sum() + _EDGE_WORTH * min(edges.sum(), 3 * corners.sum()))

    def _expected_corners(self, seen: _Comparison) -> Array:
        latest = np.arange(len(self._latest)), self._latest
        return np.asarray(seen.clear & self._settled[latest] & self._corners[latest])

    def _surround(self, seen: _Comparison) -> Surround:
        evidence = self._evidence(seen)
        comparable = seen.clear & self._settled.any(axis=1)
        as_before = self._explained(seen).sum() / max(comparable.sum(), 1)
        if evidence >= _ENOUGH_CORNERS or (evidence >= _ENOUGH_BESIDE_A_WALL and as_before >= _WALL_SHARE):
            return Surround.DOORWAY
        if comparable.sum() < _ENOUGH_TILES:
            return Surround.COVERED
        is_bare = as_before >= _BARE_SHARE and self._expected_corners(seen).sum() < _RICH
        return Surround.BARE if is_bare else Surround.HIDDEN

    def _learn(self, seen: _Comparison, seconds: float) -> None:
        tiles = np.flatnonzero(seen.clear)
        matched = seen.alike[tiles].any(axis=1)
        unknown = ~self._settled[tiles].any(axis=1)
        weakest = self._standing[tiles].argmin(axis=1)
        chosen = tiles, np.where(matched, (seen.alike * self._standing)[tiles].argmax(axis=1), weakest)
        standing = np.where(matched, self._standing[chosen], 0) + seconds
        share = np.where(matched, min(seconds / _DRIFT_SECONDS, 1), 1)[:, None]
        self._patterns[chosen] += share * (seen.tiles[tiles] - self._patterns[chosen])
        self._corners[chosen] = has_corners(self._patterns[chosen])
        self._standing[tiles] = np.maximum(self._standing[tiles] - _FADING * seconds, 0)
        # A part of the view that was never seen before is believed at once, if the rest is as it was.
        self._standing[chosen] = np.where(unknown & self.in_view, _FIRST_STANDING, np.minimum(standing, _MOST_STANDING))
        self._latest[tiles] = np.where(self._settled[chosen], chosen[1], self._latest[tiles])


def _contrast(tiles: Array) -> Array:
    return np.asarray(np.sqrt(np.einsum("...p,...p->...", tiles, tiles) / tiles.shape[-1]))
