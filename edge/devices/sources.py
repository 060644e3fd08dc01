"""Opens the feed that the settings name."""

from edge.config import CameraSettings
from edge.devices.cameras import is_camera, open_camera
from edge.devices.feeds import Feed
from edge.devices.live_feed import LiveFeed
from edge.devices.replay import replay
from edge.devices.rtsp_address import RtspAddress, is_rtsp


def open_feed(settings: CameraSettings, patience: float = 3) -> Feed:
    """A camera is at fault when it has sent nothing, or only blank or repeated frames, for `patience` seconds."""
    if is_rtsp(settings.source):
        RtspAddress.of(settings)  # a bad address is refused at once, since no retry can mend it
    return LiveFeed(open_camera, settings, patience) if is_camera(settings.source) else replay(settings)
