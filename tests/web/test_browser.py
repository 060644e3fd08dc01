"""In real Chromium."""

import threading

from playwright.sync_api import expect

from edge import Hint
from edge.access.credentials import BadgeRead, Typed
from edge.door.framing import Move
from edge.door.machine import Claimed, Failure, Phase, State
from edge.matching.turn_course import Side
from edge.store.log_filter import Filter
from edge.web.kiosk.prompts import FOLDER, read_language, view_of

MARKUP = "<img src=x onerror=alert(1)>\"'&</title>=Zoë 李"


def claim(screen, number):
    expect(screen.locator("h1")).to_have_text("Hello")
    for key in (*number, "Enter"):
        screen.get_by_role("button", name=key, exact=True).click()


def test_a_name_full_of_markup_is_enrolled_let_in_and_erased(site, tab, signed_in, orl):
    admin, screen = signed_in(site), tab(site.url)
    admin.get_by_role("link", name="Enrol", exact=True).click()
    admin.get_by_label("Name", exact=True).fill(MARKUP)
    admin.get_by_label("Badge or number").fill("77")
    admin.get_by_label("This person agrees").check()
    admin.locator("[type=file]").set_input_files([orl / "s9/1.pgm", orl / "s9/2.pgm"])
    admin.get_by_role("button", name="Enrol from these photos").click()
    expect(admin.get_by_role("status")).to_have_text(f"{MARKUP} is enrolled from 2 of 2 photos.")
    expect(admin.locator("h1")).to_have_text(MARKUP)
    site.look(9)
    claim(screen, "77")
    expect(screen.locator("h1")).to_have_text("Welcome")
    admin.get_by_role("main").get_by_role("link", name="Log").click()
    expect(admin.get_by_role("row").filter(has_text="let in")).to_contain_text(MARKUP)
    admin.go_back()
    admin.get_by_role("button", name="Erase this person").click()
    expect(admin.get_by_role("status")).to_contain_text("erased")
    claim(screen, "77")
    expect(screen.locator("h1")).to_have_text("Access denied")


def test_a_dark_face_is_lit_asked_for_again_and_let_in(site, tab):
    screen = tab(site.url)
    screen.wait_for_function("() => preview.naturalWidth > 0")
    site.look(5, spoil=lambda picture: picture // 20)
    claim(screen, "1001")
    expect(screen.locator("#prompt")).to_contain_text("Too dark")
    expect(screen.locator("#count")).to_have_text("Try 2 of 3")
    expect(screen.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    site.look(5)
    expect(screen.locator("h1")).to_have_text("Welcome")


def test_failures_lock_out_until_the_administrator_clears_it(site, tab, signed_in):
    admin, screen = signed_in(site), tab(site.url)
    site.look(12)
    for shown in ("Access denied", "Locked out"):
        claim(screen, "1001")
        expect(screen.locator("h1")).to_have_text(shown)
    admin.get_by_role("link", name="ada").first.click()  # the overview has kept itself current
    admin.get_by_role("button", name="Clear the lockout").click()
    expect(admin.get_by_role("status")).to_have_text("Saved: lockout cleared.")
    site.look(5)
    claim(screen, "1001")
    expect(screen.locator("h1")).to_have_text("Welcome")


def test_the_screen_reconnects_in_the_doors_language_and_the_door_outlives_it(
    open_site, tab, office, eventually, free_port
):
    with open_site() as site:
        screen = tab(site.url)
        expect(screen.locator("h1")).to_have_text("Hello")
    expect(screen.locator("h1")).to_have_text("Reconnecting")
    assert screen.evaluate("icon.getBBox().width") > 0
    with open_site(screen={"port": free_port, "language": "es"}) as site:
        expect(screen.locator("h1")).to_have_text("Hola")
        expect(screen.locator("[value=Enter]")).to_have_text("Aceptar")
    expect(screen.locator("h1")).to_have_text("Reconectando")
    with open_site() as site:
        screen.close()
        site.kiosk.inbox.put(Typed("1001"))
        eventually(lambda: office.store.log.read(Filter(outcome="accept")))


def test_the_doors_own_browser_gets_no_admin_page(site, tab):
    assert tab(f"{site.url}/admin/sign-in", user_agent="facelatch-kiosk").url == f"{site.url}/"


def test_a_pin_is_never_shown_and_can_be_cancelled(open_site, tab, office):
    office.roster.set_pin("ada", "246810")
    with open_site(attempts={"liveness": False}) as site:
        screen = tab(site.url)

        def type_at_the_prompt(pin):
            site.kiosk.inbox.put(BadgeRead("1001"))
            expect(screen.locator("h1")).to_have_text("Type your PIN")
            screen.keyboard.type(pin)
            expect(screen.locator("#typed")).to_have_text("•" * len(pin))

        type_at_the_prompt("111111")
        screen.keyboard.press("Enter")
        for headline in ("Wrong PIN", "Show your badge"):
            expect(screen.locator("h1")).to_have_text(headline)
            screen.keyboard.type("246810")
            assert screen.locator("#typed").text_content() == ""
            screen.keyboard.press("Enter")
        type_at_the_prompt("246")
        expect(screen.get_by_role("timer")).not_to_have_text(screen.get_by_role("timer").text_content())
        screen.get_by_role("button", name="Cancel").click()
        expect(screen.locator("h1")).to_have_text("Cancelled")
        type_at_the_prompt("246810")
        screen.keyboard.press("Enter")
        expect(screen.locator("h1")).to_have_text("Welcome")
    details = [each.entry.detail for each in office.store.log.read(Filter(kind="attempt"))]
    assert details == [None, "cancelled", "wrong PIN"]


def test_a_door_that_hangs_leaves_neither_welcome_nor_a_face_on_the_screen(site, tab):
    screen, thaw = tab(site.url), threading.Event()
    site.kiosk.listeners.append(
        lambda notice: getattr(notice, "outcome", None) and site.kiosk.state.unlocked and thaw.wait(30)
    )
    try:
        claim(screen, "1001")
        expect(screen.locator("h1")).to_have_text("Welcome")
        expect(screen.locator("h1")).to_have_text("Reconnecting")
        assert screen.evaluate("preview.src") == "data:,"
    finally:
        thaw.set()
    expect(screen.locator("h1")).to_have_text("Hello")


def test_the_keys_stay_put_and_all_that_is_typed_or_filmed_is_shown(site, tab):
    screen = tab(site.url)
    expect(screen.locator("h1")).to_have_text("Hello")
    expect(screen.locator("#preview")).to_have_css("object-fit", "contain")
    measure = """([key, headline, line, secret]) => {
        show({ key, headline, line, secret, count: "", countdown: secret ? "20 s" : "", keypad: true });
        for (let n = 0; n < 30; n++) press("8");
        const [entry, words, room] = ["#typed", "#prompt div", "#prompt"].map((each) => document.querySelector(each));
        const fits = entry.scrollWidth <= entry.clientWidth && words.offsetHeight <= room.offsetHeight;
        return [fits, JSON.stringify(document.querySelector("[value='5']").getBoundingClientRect())];
    }"""
    states = [State(Phase.IDLE), State(Phase.PIN, claim=Claimed(by_pin=True))]
    states += [State(Phase.DENIED, failure=failure) for failure in (None, *Failure)]
    states += [State(Phase.TURNING, claim=Claimed(by_pin=True, side=side)) for side in Side]
    states += [State(Phase.TURNING, claim=Claimed(by_pin=True), far_enough=True)]
    at_the_bell = Claimed(unlocks=False)
    states += [State(Phase.LOOKING, claim=at_the_bell, hint=hint) for hint in (None, *Hint)]
    states += [State(Phase.LOOKING, claim=at_the_bell, hint=Hint.OFF_CENTRE, move=move) for move in Move]
    views = {path.stem: [view_of(each, None, read_language(path.stem)) for each in states] for path in FOLDER.iterdir()}
    for width, height in ((800, 480), (480, 800)):
        screen.set_viewport_size({"width": width, "height": height})
        measured = {
            (code, view.key): screen.evaluate(measure, [view.key, view.headline, view.line, view.secret])
            for code in views
            for view in views[code]
        }
        assert not (too_long := [each for each, (fits, _) in measured.items() if not fits]), too_long
        assert len({place for _, place in measured.values()}) == 1
