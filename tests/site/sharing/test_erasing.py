"""Where an erased person could remain."""

import asyncio
import time

from edge.access.credentials import BadgeRead
from edge.access.events import Event
from edge.site.sharing.broker import connect
from edge.site.sharing.membership import ownership_of


def files_of(server):
    time.sleep(0.1)  # in which it writes what it holds
    return b"".join(path.read_bytes() for path in server.folder.rglob("*") if path.is_file())


def waiting_reports(owner):
    async def read():
        ours = ownership_of(owner.site.store)
        async with connect(ours.server, ours.site) as broker:
            state = (await broker._js.stream_info(broker._stream)).state
            numbers = range(state.first_seq, state.last_seq + 1)
            return [(await broker._js.get_msg(broker._stream, number)).data for number in numbers]

    return asyncio.run(read())


def show_badge(door, badge):
    claim = door.site.attempts.claim(door.site.models.verifier(), BadgeRead(badge))
    door.site.attempts.conclude(claim, claim.entry(Event.REJECT, "starter"), ())


def test_the_server_s_files_keep_no_record_and_no_report_of_them(owner, front, sync, bucket, server, photo):
    sealed = []
    for badge in ("2001", "2002"):
        owner("people", "badge", "ada", badge)
        front.site.verify("ada", photo(5, 1))
        sync(owner, front)
        sealed += [bucket()[f"record.{owner.site.store.shared.get(owner.site.roster.need('ada').id).address}"]]
        sealed += waiting_reports(owner)
    bucket({"record.left-by-a-kill": (stray := b"a record that no head names" * 9)})
    assert all(each in files_of(server) for each in (sealed[-1], stray))
    owner("people", "erase", "ada")
    sync(owner, front, owner)
    kept = files_of(server)
    assert [each for each in (*sealed, stray) if each[20:52] in kept] == []


def test_no_log_keeps_their_name_or_badge(owner, front, add_door, sync, photo):
    back, retired = add_door("back"), add_door("retired")
    owner("people", "badge", "ada", "C0FFEE1234")
    owner("people", "set", "ada", "--name", "Lovelace", "--doors", "front; retired")
    sync(owner, front, back, retired)
    retired.site.verify("Lovelace", photo(5, 1))
    show_badge(back, "C0FFEE1234")
    owner("site", "remove", "retired")
    sync(back, owner, retired)
    show_badge(back, "C0FFEE1234")
    sync(back)
    owner("people", "erase", "Lovelace")
    sync(owner, front, back, owner)
    for each in (owner, front, back, retired):
        content = each.site.folder.database.read_bytes()
        assert b"Lovelace" not in content and b"C0FFEE1234" not in content
        assert each.site.store.log.verify().breaks == []
