"""Random enrolments, edits, erasures, backups and restores. Exactly those get in whom a simple model lets in."""

import time
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import count

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from edge import FacelatchError, Site, Verifier
from edge.access.credentials import BadgeRead
from edge.site.backup import back_up
from edge.site.changes import Changes
from edge.site.enrolment import Request
from edge.site.restore import restore
from edge.store.audit import DAY
from edge.store.keys import Keys

NAMES, BADGES, FACES = ("ada", "bo", "cy"), ("1", "2", "3"), (5, 12, 21)
names, badges = st.sampled_from(NAMES), st.sampled_from(BADGES)


@dataclass
class Member:
    face: int
    identity: int
    badges: set = field(default_factory=set)
    disabled: bool = False
    expired: bool = False


def test_nobody_gets_back_access_that_was_taken_away_and_nobody_else_loses_theirs(photo, tmp_path):
    analyze, numbers = Verifier.load().analyze, count()
    samples = {face: analyze(photo(face, 1)) for face in FACES}

    class Office(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.site = Site.open(tmp_path / f"state{next(numbers)}")
            self.members, self.erased, self.backups = {}, set(), []

        def teardown(self):
            self.site.store.log.verify()
            self.site.close()

        def attempt(self, allowed, change, *arguments):
            if allowed:
                change(*arguments)
            else:
                with pytest.raises(FacelatchError):
                    change(*arguments)
            return allowed

        def free(self, badge, name):
            return not any(badge in member.badges for other, member in self.members.items() if other != name)

        @rule(name=names, face=st.sampled_from(FACES), badge=badges, force=st.booleans())
        def enrol(self, name, face, badge, force):
            known, worn = self.members.get(name), {each.face for other, each in self.members.items() if other != name}
            if face in worn:  # twins have tests of their own
                return
            allowed = self.free(badge, name) and (force or known is None or known.face == face)
            if self.attempt(allowed, self.site.enrolment.enroll, Request(name, badge, force=force), [samples[face]]):
                member = self.members.setdefault(name, Member(face, next(numbers)))
                member.face, member.badges = face, member.badges if badge in member.badges else {badge}

        @rule(name=names, disabled=st.booleans())
        def disable(self, name, disabled):
            if self.attempt(name in self.members, self.site.roster.set_disabled, name, disabled):
                self.members[name].disabled = disabled

        @rule(name=names, past=st.booleans())
        def expire(self, name, past):
            if self.attempt(
                name in self.members, self.site.roster.update, name, Changes(until=time.time() + DAY * (1 - 2 * past))
            ):
                self.members[name].expired = past

        @rule(name=names, badge=badges)
        def add_or_revoke(self, name, badge):
            held = name in self.members and badge in self.members[name].badges
            change = self.site.roster.revoke_badge if held else self.site.roster.add_badge
            if self.attempt(name in self.members and self.free(badge, name), change, name, badge):
                self.members[name].badges ^= {badge}

        @rule(name=names)
        def erase(self, name):
            if self.attempt(name in self.members, self.site.erase, name):
                self.erased.add(self.members.pop(name).identity)

        @rule()
        def back_up(self):
            back_up(self.site.store, Keys.read(self.site.folder.key), path := tmp_path / f"backup{next(numbers)}")
            self.backups.append((path, deepcopy(self.members), set(self.erased)))

        @precondition(lambda self: self.backups)
        @rule(data=st.data(), wholly=st.booleans())
        def restore(self, data, wholly):
            path, members, erased = deepcopy(data.draw(st.sampled_from(self.backups)))
            restore(path, self.site.folder.path, wholly=wholly)
            self.site.follow_restore()
            if wholly:
                self.members, self.erased = members, erased
            known = self.erased | {each.identity for each in self.members.values()}
            for name, lost in members.items():  # only by going back wholly
                if (
                    lost.identity not in known
                    and name not in self.members
                    and all(self.free(b, name) for b in lost.badges)
                ):
                    self.members[name] = lost

        @invariant()
        def the_right_people_get_in(self):
            verifier, attempts = self.site.models.verifier(), self.site.attempts
            admitted = {
                (badge, face)
                for badge in BADGES
                for face in FACES
                if attempts.judge(verifier, attempts.claim(verifier, BadgeRead(badge)), [samples[face]]).outcome
                == "accept"
            }
            allowed = (each for each in self.members.values() if not (each.disabled or each.expired))
            assert admitted == {(badge, each.face) for each in allowed for badge in each.badges}

    run_state_machine_as_test(Office, settings=settings(max_examples=30, stateful_step_count=30))
