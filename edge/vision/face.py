"""A located face, and the aligned crops that features and quality measures share."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

import cv2
import numpy as np

from edge.arrays import Array
from edge.vision.colour import has_colour
from edge.vision.geometry import Placement, halve
from edge.vision.landmarks import CHIP_PUPILS, PUPILS, LandmarkModel
from edge.vision.region import Region
from edge.vision.scene import Scene

CROP_WIDTH = 64
CROP_HEIGHT = 80
CROP_PUPILS = np.array([15 + 16j, 48 + 16j])

K = TypeVar("K", bound=Hashable)


@dataclass(frozen=True, eq=False)
class Face:
    region: Region
    grey: Array  # the region's pixels
    points: Array  # landmarks in the region
    misfit: float  # their expected error, in eye distances
    upright: Placement  # the placement of the landmark model's chip; turning the head changes its scale little
    scene: Scene | None = None  # it is set where a detector found the face
    _memo: dict[Hashable, Array] = field(default_factory=dict, repr=False)

    @classmethod
    def fit(cls, region: Region, model: LandmarkModel, exact_eyes: bool = False, scene: Scene | None = None) -> "Face":
        """With `exact_eyes`, the region's pupils were placed by a data set's makers and are kept."""
        grey = cv2.cvtColor(region.pixels, cv2.COLOR_BGR2GRAY)
        points, misfit = model.fit(grey, region.eyes)
        if exact_eyes:
            points[PUPILS] = region.eyes
        return cls(region, grey, points, misfit, Placement.fitting(model.mean, points), scene)

    @property
    def landmarks(self) -> Array:
        """The landmarks in the frame's pixels, as x + iy."""
        return self.region.to_frame(self.points)

    @property
    def frontal_pupils(self) -> Array:
        """Where the pupils would be in the frame's pixels, were the head not turned."""
        return self.region.to_frame(self.upright.to_picture(CHIP_PUPILS))

    @cached_property
    def crop(self) -> Array:
        """The crop is 64x80 and grey.

        It is cut at twice the size and halved, so that no pixel of the region is skipped.
        """
        placement = Placement.fitting(2 * CROP_PUPILS + (0.5 + 0.5j), self.points[PUPILS])
        return halve(placement.cut(self.grey, 2 * CROP_WIDTH, 2 * CROP_HEIGHT))

    @cached_property
    def colour_crop(self) -> Array:
        return Placement.fitting(CROP_PUPILS, self.points[PUPILS]).cut(self.region.pixels, CROP_WIDTH, CROP_HEIGHT)

    @cached_property
    def coloured(self) -> bool:
        return has_colour(self.colour_crop)

    @cached_property
    def equalised(self) -> Array:
        return cv2.equalizeHist(self.crop)

    def once(self, compute: Callable[["Face", K], Array], key: K) -> Array:
        """Computes what several experts read a single time."""
        if (compute, key) not in self._memo:
            self._memo[compute, key] = compute(self, key)
        return self._memo[compute, key]
