import threading
from contextlib import contextmanager

from edge.door.service import serve


@contextmanager
def serving(kiosk):
    """Turns the door's loop on a thread of its own."""
    stop = threading.Event()
    (thread := threading.Thread(target=serve, args=(kiosk, stop))).start()
    try:
        yield kiosk
    finally:
        stop.set()
        thread.join()
