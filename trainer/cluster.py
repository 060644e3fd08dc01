"""Sends the trainer's parallel work to a Dask cluster. The work itself does not know."""

from collections.abc import Iterator
from contextlib import contextmanager

from joblib import parallel_config

from edge.errors import DataError

_CONNECT_SECONDS = 10


@contextmanager
def on_cluster(scheduler: str | None) -> Iterator[None]:
    """The workers must see the photos and the output folder under the same paths as this machine."""
    if scheduler is None:
        yield
        return
    try:
        from distributed import Client

        client = Client(scheduler, timeout=_CONNECT_SECONDS)
    except ModuleNotFoundError:
        raise DataError('--scheduler needs Dask: in the facelatch folder, run pip install ".[cluster]"') from None
    except (OSError, ValueError) as error:
        raise DataError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from error
    with client, parallel_config("dask"):
        yield
