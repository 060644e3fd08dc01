import time

from edge.access.groups import Group
from edge.site.changes import Changes
from edge.site.invitations import invite


def members(office):
    found = {group: [each.name for each in office.store.people.everyone(only=group)] for group in Group}
    assert {group: office.store.people.count(only=group) for group in Group} == {
        group: len(names) for group, names in found.items()
    }
    return {group: names for group, names in found.items() if names and group != Group.WITH_A_FACE}


def test_groups_follow_the_record_and_neither_its_history_nor_a_name(office):
    odd = '"face": "pin":'
    office.roster.add(odd, Changes(badges=["7"], badge_only_until=time.time() + 60))
    invite(office, [odd])
    office.roster.update("ada", Changes(disabled=True, until=1.0, badges=[]))
    assert members(office) == {
        **{each: [odd] for each in (Group.NO_FACE, Group.BADGE_ALONE, Group.INVITED)},
        **{each: ["ada"] for each in (Group.NO_BADGE, Group.DISABLED, Group.EXPIRED)},
    }
    office.roster.update("ada", Changes(disabled=False, until=None, badges=["1001"]))
    office.store.db.wall = lambda: time.time() + 10**8
    assert members(office) == {Group.NO_FACE: [odd]}
