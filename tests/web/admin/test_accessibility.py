"""In real Chromium, with axe-core."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from edge.access.administrator import Role
from edge.access.entries import Entry
from edge.site.alerts.targets import add_target
from edge.site.changes import Changes
from edge.site.sharing import joining
from edge.site.sharing.server_address import Server

LONG_NAME = "Maximiliane Schwarzenberger-Hohenlohe"
# What is off the screen or cut in the middle of a word, and the controls that the Tab key does not reach.
OFF_SCREEN = """() => [...document.querySelectorAll("body *")]
    .filter((each) => each.checkVisibility() && each.getBoundingClientRect().right > innerWidth + 1)
    .map((each) => each.outerHTML.slice(0, 80))"""
BROKEN_WORDS = """() => [...document.querySelectorAll("bdi")].flatMap(({ firstChild: text }) =>
    [...text.data.matchAll(/\\p{L}+/gu)].filter((word) => {
        const range = new Range();
        range.setStart(text, word.index);
        range.setEnd(text, word.index + word[0].length);
        return range.getClientRects().length > 1;
    }).map(String))"""
UNREACHABLE = """() => [...document.querySelectorAll("a, button, input, select, textarea")]
    .filter((each) => each.checkVisibility() && !each.disabled && each.matches("[tabindex^='-'], a:not([href])"))
    .map((each) => each.outerHTML)"""


@pytest.fixture
def paths(office, tmp_path):
    """Of every page, on a site where each has something to show."""
    office.schedules.set("members", "Mon-Fri 08:00-18:00; Sat 22:00-06:00", ["2030-12-24"])
    changes = Changes(
        name=LONG_NAME, schedule="members", badges=["04:A1:B2:C3", "123:45678"], until=2e9, consent="form"
    )
    person = office.roster.update("ada", changes)
    office.store.log.append(Entry("attempt", LONG_NAME, "accept", None, 7.1, 0.99, 1, person_id=person.id))
    office.store.log.append(Entry("attempt", LONG_NAME, "reject", None, 3.1, 0.6, 3, person_id=person.id))
    office.store.log.append(Entry("attempt", outcome="reject", detail="unknown claim", badge="C0FFEE"))
    office.store.health.add({"seconds": 0.01, "hint too dark": 1})
    joining.found(office, "office", server := Server("nats://127.0.0.1:4222"))
    joining.invite(office, "front", server, tmp_path / "invitation")
    office.roster.add("ed", Changes(badges=["7"], badge_only_until=2e9))
    office.store.log.append(Entry("door", outcome="forced open"))
    office.administrators.add(LONG_NAME, Role.DESK, "another long password")
    office.modes.lock_down(["front"])
    add_target(office, "json://127.0.0.1:1/secret")
    office.tokens.add("membership system")
    of_ada = [f"/person?id={person.id}", f"/enrol?id={person.id}", "/person?id=gone"]
    others = ["/people", "/enrol", "/import", "/schedules", "/schedule?name=members", "/log", "/health", "/reliability"]
    return [
        "",
        *of_ada,
        *others,
        "/rollout",
        "/doors",
        "/alerts",
        "/pictures",
        "/tokens",
        "/administrators",
        "/sign-in",
    ]


def violations(page):
    found = Axe().run(page).response["violations"]
    return [(each["id"], [node["html"][:80] for node in each["nodes"]]) for each in found]


@pytest.mark.parametrize(("width", "scheme"), [(390, "dark"), (1280, "light")])
def test_every_page_passes_axe_and_fits_the_screen(site, signed_in, paths, width, scheme):
    page = signed_in(site, viewport={"width": width, "height": 800}, color_scheme=scheme)
    assert page.locator("header").bounding_box()["height"] < 70
    for path in paths:
        page.goto(f"{site.url}/admin{path}")
        faults = violations(page), *map(page.evaluate, (OFF_SCREEN, BROKEN_WORDS, UNREACHABLE))
        assert faults == ([], [], [], []), path


def test_a_phone_s_pages_are_worked_by_keyboard_alone(desk, signed_in, office):
    def tab_to(role, name, key):
        target = page.get_by_role(role, name=name, exact=True)
        expect(target).to_be_visible()
        page.wait_for_load_state()
        for _ in range(60):
            if target.evaluate("(each) => each === document.activeElement"):
                return page.keyboard.press(key)
            page.keyboard.press("Tab")
        raise AssertionError(f"the Tab key never reaches {name}")

    page = signed_in(desk, viewport={"width": 390, "height": 800})
    tab_to("button", "Menu", "Enter")
    tab_to("link", "People", "Enter")
    tab_to("link", "bo", "Enter")
    tab_to("checkbox", "Revoke 1002", "Space")
    tab_to("button", "Disable", "Enter")
    expect(page.get_by_role("status")).to_have_text("Saved: badge revoked: 1002; disabled.")
