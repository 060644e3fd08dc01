"""An owner and two doors, with all that administrators do to them, against a model that only remembers decisions.

A decision is acknowledged once the office has said that a door has the latest change. It must hold at the end if
the machine that made it, or a door that acknowledged it, has not been put back to before it.
"""

import asyncio
import os
import random
import time
from contextlib import ExitStack, suppress
from itertools import count, product
from typing import NamedTuple

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule, run_state_machine_as_test
from msgspec.structs import replace

from edge import Site
from edge.access.aspects import DISABLED
from edge.access.credentials import BadgeRead
from edge.access.merge import history_of
from edge.errors import ServerError
from edge.files import write_atomically
from edge.site.backup import back_up
from edge.site.changes import Changes
from edge.site.reconciling import disputes
from edge.site.restore import restore
from edge.site.sharing import joining
from edge.site.sharing.broker import connect
from edge.site.sharing.exchange import exchange_once
from edge.site.sharing.membership import following_of, ownership_of
from edge.site.sharing.overview import standing_of
from edge.site.sharing.server_address import Server
from edge.store.audit import DAY
from edge.store.database import Database
from edge.store.keys import Keys

NAMES, DOORS, BADGES = ("ada", "bo"), ("office", "front", "back"), ("1", "2")
RESTORES = ("merged", "wholly", "on a new machine", "beside the owner")
EXAMPLES = int(os.environ.get("HISTORIES", "20"))
names, which = st.sampled_from(NAMES), st.integers(0, 5)


class Decision(NamedTuple):
    number: int
    right: tuple  # such as ("ada", "enabled")
    gives: bool


def rights_needed(name, badge, door):
    own = ((name, each) for each in ("exists", "enabled", "current", f"badge {badge}", f"door {door}"))
    return {*own, *([("schedule",)] if name == "ada" else [])}


class Machine:
    def __init__(self, site, holds=()):
        self.site, self.holds = site, set(holds)


def test_no_decision_to_take_access_away_is_ever_undone(server, tmp_path, monkeypatch):
    numbers, connect_store = count(), Database.connect

    def without_waiting_for_the_disk(db, *arguments):
        connect_store(db, *arguments)
        db.query("PRAGMA synchronous = OFF")

    monkeypatch.setattr(Database, "connect", without_waiting_for_the_disk)

    class Histories(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.stack, self.decisions, self.backups, self.snapshots = ExitStack(), [], [], []
            owner = self.new_machine()
            site, address = owner.site, Server(server.url)
            site.schedules.set("members", "daily 00:00-24:00")
            self.ids = {
                name: site.roster.add(name, Changes(badges=[name + each for each in BADGES])).id for name in NAMES
            }
            site.roster.update("ada", Changes(schedule="members"))
            for name in NAMES:  # a stand-in for a face, which the rules do not look at
                with site.roster.unchanged(name, None) as person:
                    site.store.people.put(replace(person, face="made up"))
            joining.found(site, "office", address)
            self.owners, self.doors = [owner], {name: self.new_machine() for name in DOORS[1:]}
            for name, door in self.doors.items():
                joining.invite(site, name, address, invitation := tmp_path / f"invitation{next(numbers)}")
                joining.join(door.site, joining.read_invitation(invitation))
            self.exchange_all()

        def new_machine(self):
            return Machine(self.stack.enter_context(Site.open(tmp_path / f"state{next(numbers)}")))

        def exchange(self, machine):
            with suppress(ServerError):  # of a wiped server, until an owner has reached it
                exchange_once(machine.site)
            for door in standing_of(machine.site.store).doors:
                held = following_of(self.doors[door.name].site.store)
                told = next(each for each in ownership_of(machine.site.store).present if each.name == door.name)
                if door.has_latest and (held.run, held.version) == (told.run, told.version):  # and not put back since
                    self.doors[door.name].holds |= machine.holds

        def exchange_all(self):
            for machine in (*self.owners, *self.doors.values(), *self.owners):
                self.exchange(machine)

        def edit(self, number, name, changes, **rights):
            owner = self.owners[number % len(self.owners)]
            if person := owner.site.store.people.get(self.ids[name]):
                owner.site.roster.update(person.id, changes)
                self.decide(owner, {(name, right.replace("_", " ")): gives for right, gives in rights.items()})
            return person

        def decide(self, owner, rights):
            made = [Decision(next(numbers), *each) for each in rights.items()]
            self.decisions += made
            owner.holds.update(made)

        @initialize(rng=st.integers().map(random.Random))
        def begin(self, rng):
            self.fork(rng)

        @rule(owner=which, name=names, disabled=st.booleans())
        def disable(self, owner, name, disabled):
            before = self.edit(owner, name, Changes(disabled=disabled), enabled=not disabled)
            if (
                before and DISABLED in history_of(before).disputed
            ):  # who was listed, and whose whole record has now been approved
                approved = set().union(*(rights_needed(name, *each) for each in product(BADGES, DOORS)))
                self.decisions += [
                    Decision(next(numbers), right, True)
                    for right in approved - {(name, "enabled"), (name, "exists"), ("schedule",)}
                ]

        @rule(owner=which, name=names, expired=st.booleans())
        def expire(self, owner, name, expired):
            self.edit(owner, name, Changes(until=time.time() - DAY if expired else None), current=not expired)

        @rule(owner=which, name=names, badges=st.sets(st.sampled_from(BADGES)))
        def set_badges(self, owner, name, badges):
            rights = {f"badge_{each}": each in badges for each in BADGES}
            self.edit(owner, name, Changes(badges=[name + each for each in sorted(badges)]), **rights)

        @rule(owner=which, name=names, doors=st.sets(st.sampled_from(DOORS), min_size=1))
        def set_doors(self, owner, name, doors):
            self.edit(
                owner, name, Changes(doors=dict.fromkeys(doors)), **{f"door_{each}": each in doors for each in DOORS}
            )

        @rule(owner=which, name=names)
        def rename(self, owner, name):
            self.edit(owner, name, Changes(name=f"{name} {next(numbers)}"))

        @rule(owner=which, closed=st.booleans())
        def set_hours(self, owner, closed):
            (machine := self.owners[owner % len(self.owners)]).site.schedules.set(
                "members", "closed" if closed else "daily 00:00-24:00"
            )
            self.decide(machine, {("schedule",): not closed})

        @rule(owner=which)
        def add_a_holiday(self, owner):
            self.owners[owner % len(self.owners)].site.schedules.add_holidays(
                "members", [f"2099-01-{1 + next(numbers) % 28}"]
            )

        @precondition(lambda self: len(self.decisions) > 12)
        @rule(owner=which)
        def erase(self, owner):
            if (machine := self.owners[owner % len(self.owners)]).site.store.people.get(self.ids["bo"]):
                machine.site.erase(self.ids["bo"])
                self.decide(machine, {("bo", "exists"): False})

        @rule(order=st.lists(which, min_size=1, max_size=4))
        def exchange_some(self, order):
            machines = [*self.owners, *self.doors.values()]
            for number in order:
                self.exchange(machines[number % len(machines)])

        @rule()
        def come_to_rest(self):
            for _ in range(3):
                self.exchange_all()
            self.check()

        @rule(rng=st.integers().map(random.Random))
        def fork(self, rng):
            """The other rules in an order that they seldom fall into: two histories that both go on."""
            if rng.random() < 0.8:  # or soon nobody would have anything left to lose
                self.give_everything()
                self.come_to_rest()
            self.back_up(0)
            self.snapshot(0)
            self.edit_at_random(rng, 0)
            self.exchange_all()
            how = rng.choice([*RESTORES[1:], "snapshot", "snapshot"])
            self.put_back(-1) if how == "snapshot" else self.restore(-1, how)
            if rng.random() < 0.6:
                self.wipe_the_server()
            for _ in range(rng.randint(1, 3)):
                self.edit_at_random(rng, owner := -1 if how == "beside the owner" else 0)
                self.exchange(self.owners[owner])
            self.come_to_rest()

        def give_everything(self):
            self.set_hours(0, False)
            for name in NAMES:
                self.disable(0, name, False)
                self.expire(0, name, False)
                self.set_badges(0, name, BADGES)
                self.set_doors(0, name, DOORS)

        def edit_at_random(self, rng, owner):
            for _ in range(rng.randint(1, 4)):
                name, flag = rng.choice(NAMES), rng.random() < 0.7
                edit, *arguments = rng.choice(
                    [
                        *[(self.disable, name, flag)] * 2,
                        (self.expire, name, flag),
                        (self.set_badges, name, rng.sample(BADGES, rng.randint(1, 2))),
                        (self.set_doors, name, rng.sample(DOORS, rng.randint(1, 3))),
                        (self.set_doors, name, ["office"]),
                        (self.rename, name),
                        (self.set_hours, flag),
                        (self.add_a_holiday,),
                    ]
                )
                edit(owner, *arguments)

        @rule(owner=which)
        def back_up(self, owner):
            site = (machine := self.owners[owner % len(self.owners)]).site
            back_up(site.store, Keys.read(site.folder.key), path := tmp_path / f"backup{next(numbers)}")
            self.backups.append((path, set(machine.holds)))

        @rule(backup=which, how=st.sampled_from(RESTORES))
        def restore(self, backup, how):
            (path, holds), owner = self.backups[backup % len(self.backups)], self.owners[0]
            if how in ("merged", "wholly"):
                restore(path, owner.site.folder.path, wholly=how == "wholly")
                owner.site.follow_restore()
                owner.holds = holds | (owner.holds if how == "merged" else set())
                return
            restore(path, folder := tmp_path / f"state{next(numbers)}", owner.site.folder.key)
            new = Machine(self.stack.enter_context(Site.open(folder)), holds)
            self.owners = [owner, new] if how == "beside the owner" else [new, *self.owners[1:]]

        @rule(machine=which)
        def snapshot(self, machine):
            machines = [*self.owners, *self.doors.values()]
            chosen = machines[machine % len(machines)]
            self.snapshots.append((chosen, chosen.site.folder.database.read_bytes(), set(chosen.holds)))

        @rule(snapshot=which)
        def put_back(self, snapshot):
            machine, content, holds = self.snapshots[snapshot % len(self.snapshots)]
            write_atomically(machine.site.folder.database, content, 0o600)
            machine.site.follow_restore()
            machine.holds = set(holds)

        @rule()
        def wipe_the_server(self):
            async def wipe():
                ours = ownership_of(self.owners[0].site.store)
                async with connect(ours.server, ours.site) as broker:
                    await broker.begin_afresh()

            asyncio.run(wipe())

        def teardown(self):
            with self.stack:
                self.come_to_rest()

        def admitted(self, site, door):
            return {
                (name, badge)
                for name, badge in product(NAMES, BADGES)
                if site.roster.refusal(site.store.people.get(self.ids[name]), BadgeRead(name + badge), door=door)
                is None
            }

        def check(self):
            binding = set().union(*(each.holds for each in (*self.owners, *self.doors.values())))
            last_given = {each.right: each.number for each in self.decisions if each.gives}
            taken = {each.right for each in binding if not each.gives and each.number > last_given.get(each.right, -1)}
            ever_taken = {each.right for each in self.decisions if not each.gives}
            for owner, door in product(self.owners, DOORS):
                admitted = self.admitted(owner.site, door)
                assert door == "office" or admitted == self.admitted(self.doors[door].site, door)
                listed = {each.id for each, _ in disputes(owner.site.store)}
                for name, badge in product(NAMES, BADGES):
                    needed = rights_needed(name, badge, door)
                    if (name, badge) in admitted:
                        assert not needed & taken
                    elif not needed & ever_taken:
                        assert listed & {self.ids[name], owner.site.schedules.need("members").id}

    run_state_machine_as_test(
        Histories, settings=settings(phases=[Phase.generate], max_examples=EXAMPLES, stateful_step_count=15)
    )
