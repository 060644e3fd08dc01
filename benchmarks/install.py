"""`facelatch bundle install` at a large door that goes on deciding, beside embedding its photos on all cores."""

import argparse
import io
import multiprocessing
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from msgspec.structs import replace

from benchmarks.door import installed, running
from edge import Site, Verifier
from edge.bundle.manifest import File
from edge.bundle.reader import Bundle, sha256
from edge.bundle.signing import make_keys, read_private_key
from edge.matching.timing import Times
from edge.store.faces import region_of
from export.archive import write_bundle

_TARGET, _CORES = 1.3, os.cpu_count() or 1
_OURS, _BARE = "bundle install", "embedding on all cores"
_SECONDS_BETWEEN_CLAIMS = 0.5


def as_another_model(bundle: Bundle) -> Bundle:
    """The same landmark model in other bytes, so that every template is made again."""
    np.savez(file := io.BytesIO(), **bundle.pack("landmarks"), allow_pickle=False)
    name, content = "landmarks.npz", file.getvalue()
    listed = bundle.manifest.files | {name: File(sha256(content), bundle.manifest.files[name].licence)}
    other = Bundle(replace(bundle.manifest, files=listed), bundle.files | {name: content})
    assert other.model != bundle.model
    return other


def _embed(bundle: Bundle, pictures: list[bytes], count: int) -> None:
    cv2.setNumThreads(1)
    rebuild = Verifier(bundle).matcher.rebuild
    for _ in range(count):
        rebuild([region_of(each) for each in pictures])


def embed_on_all_cores(pool: Executor, bundle: Bundle, pictures: list[bytes], people: int) -> None:
    """A process for each core decodes and embeds the photo that everybody has. Nothing is read, checked or kept."""
    list(pool.map(partial(_embed, bundle, pictures), [people // _CORES] * _CORES))


@contextmanager
def deciding(photo: Path, state: Path) -> Iterator[list[tuple[float, float]]]:
    """A running door with a claim now and then. Gives the moments of each claim and of its decision."""
    moments, stop = [], threading.Event()
    with running(photo, state) as (door, _):

        def claim() -> None:
            while not stop.wait(_SECONDS_BETWEEN_CLAIMS):
                moments.append((claimed := time.monotonic(), float("inf")))
                print("1", file=door.stdin, flush=True)
                if line := door.stdout.readline():
                    moments[-1] = claimed, float(line.split()[1])

        (claimant := threading.Thread(target=claim, daemon=True)).start()
        yield moments
        stop.set()
        claimant.join(5)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", type=Path)
    parser.add_argument("photo", type=Path)
    parser.add_argument("--people", type=int, default=10_000)
    args, times = parser.parse_args(), Times()
    with TemporaryDirectory() as name:
        scratch = Path(name)
        state = installed(scratch / "state", bundle := Bundle.read(args.bundle), args.photo, args.people)
        with Site.open(state) as site:
            site.installer.trust(make_keys(key := scratch / "signing"))
            pictures, bundle = site.store.faces.pictures(site.roster.need("visitor").id), site.store.bundles.current()
        write_bundle(as_another_model(bundle), new := scratch / "new.bundle", read_private_key(key))
        command = [Path(sys.executable).with_name("facelatch"), "bundle", "install", new, "--state", state]
        pool = ProcessPoolExecutor(_CORES, multiprocessing.get_context("spawn"))
        with pool, deciding(args.photo, state) as moments:
            embed = partial(embed_on_all_cores, pool, bundle, pictures)
            embed(100)  # so that starting the processes is not counted
            # Half before and half after, so that a drift in the machine's speed falls on both alike.
            times.of(_BARE, embed, args.people // 2)
            began = time.monotonic()
            printed = times.of(_OURS, partial(subprocess.check_output, text=True), command)
            ended = time.monotonic()
            times.of(_BARE, embed, args.people // 2)
    assert f"rebuilt the templates of {args.people} people" in printed
    waits = [1000 * (decided - claimed) for claimed, decided in moments if began <= claimed <= ended]
    ours, bare = (sum(times[name]) / 1000 for name in (_OURS, _BARE))
    print(f"{args.people} people: {_OURS} {ours:.1f} s, {_BARE} {bare:.1f} s")
    print(f"{_OURS}: {ours / bare:.2f} times (target: at most {_TARGET})")
    print(f"{len(waits)} claims meanwhile, decided after {np.median(waits):.0f} ms, and {max(waits):.0f} ms at most")


if __name__ == "__main__":
    main()
