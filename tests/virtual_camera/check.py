"""Run by `run`, inside its chroot.

The virtual camera has no DMA heap, no raw stream, no exposure controls, no noise and only NV12, so those are
shimmed. Opening, requests, timeouts, stopping and reopening are picamera2's and libcamera's own.
"""

import mmap
import os
import sys
import time
from contextlib import closing, nullcontext
from unittest.mock import MagicMock

import cv2
import libcamera
import numpy as np

SCENE = (60, 120, 200)
cv2.imwrite("/scene.jpg", np.full((480, 640, 3), SCENE, np.uint8))
sys.modules |= {name: MagicMock() for name in ("pykms", "pidng", "pidng.camdefs", "pidng.core")}

import picamera2  # noqa: E402
from picamera2.allocators import Allocator  # noqa: E402

from edge.config import CameraSettings  # noqa: E402
from edge.devices.cameras import PiCamera  # noqa: E402
from edge.devices.live_feed import LiveFeed  # noqa: E402
from edge.errors import DeviceError  # noqa: E402


class MemoryAllocator(Allocator):
    def __init__(self):
        super().__init__()
        self.memory, self.frames = {}, {}
        self.sync = lambda allocator, buffer, write: nullcontext(self.memory[buffer])

    def allocate(self, configuration, _):
        for stream in configuration:
            luma = stream.size.width * stream.size.height
            self.frames[stream.stream] = [self._buffer(luma) for _ in range(stream.buffer_count)]

    def _buffer(self, luma):
        os.ftruncate(file := os.memfd_create("frame"), luma * 3 // 2)
        planes = [libcamera.FrameBuffer.Plane(), libcamera.FrameBuffer.Plane()]
        for plane, (offset, length) in zip(planes, [(0, luma), (luma, luma // 2)], strict=True):
            plane.fd, plane.offset, plane.length = file, offset, length
        self.memory[buffer := libcamera.FrameBuffer(planes)] = mmap.mmap(file, 0)
        return buffer

    def buffers(self, stream):
        return self.frames[stream]


def as_bgr(request, name):
    memory = request.picam2.allocator.memory[request.request.buffers[request.picam2.stream_map[name]]]
    pixels = cv2.cvtColor(np.frombuffer(bytes(memory), np.uint8).reshape(720, 640), cv2.COLOR_YUV2BGR_NV12)
    return pixels ^ np.random.default_rng().integers(0, 2, pixels.shape, np.uint8)


picamera2.picamera2.DmaAllocator = MemoryAllocator
picamera2.Picamera2._get_raw_modes = lambda self: [{"format": "SRGGB10", "size": (640, 480)}]
libcamera.FrameMetadata.status = property(lambda self: libcamera.FrameMetadata.Status.Success)
settings = CameraSettings("picamera")

try:
    PiCamera(settings)
except DeviceError as error:
    assert "NV12" in str(error)
    print("ok: a format that libcamera changed is refused")
else:
    raise AssertionError("NV12 was taken for BGR")


class AsIfBgr(picamera2.Picamera2):
    def camera_configuration(self):
        return {"main": {"format": "RGB888"}}


picamera2.CompletedRequest.make_array, picamera2.Picamera2 = as_bgr, AsIfBgr
opened = []


def opener(settings):
    opened.append(PiCamera(settings))
    return opened[-1]


def until(condition, what):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline, f"{what}: {feed.fault()}"
        time.sleep(0.02)
    print(f"ok: {what}")


with closing(LiveFeed(opener, settings)) as feed:
    until(lambda: feed.next(feed.now() - 1) and feed.count > 5 and not feed.fault(), "frames arrive")
    assert abs(feed.latest.pixels.mean(axis=(0, 1)) - SCENE).max() < 25
    feed.steer(1)
    held = [opened[0]._camera.capture_request(wait=2) for _ in range(4)]  # every buffer, so the camera starves
    until(feed.fault, "a starved camera times out")
    count = feed.count
    until(lambda: len(opened) > 1 and feed.count > count + 5 and not feed.fault(), "it is closed and opened again")
