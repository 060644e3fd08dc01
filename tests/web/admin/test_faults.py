"""In real Chromium."""

import socket
import ssl

import httpx2
import msgspec
import pytest
from playwright.sync_api import expect

from edge.bundle.reader import Bundle
from edge.errors import FacelatchError
from edge.site.preferences import require_usable_t_r


@pytest.fixture
def remote(certificate):
    files = {"certificate": str(certificate.crt), "key": str(certificate.key)}
    return {"address": "127.0.0.1", "port": 0, "names": ["localhost"], **files}


def test_the_curve_reaches_past_the_default_and_marks_the_value_in_force(desk, signed_in, office):
    page = signed_in(desk, "/reliability")
    expect(page.locator("tbody tr").last).to_contain_text("0.999")
    page.get_by_label("T_R", exact=True).fill("0.992")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_have_text("Saved: T_R is 0.992.")
    expect(page.get_by_role("img")).to_contain_text("0.992 in force")
    page.get_by_label("T_R", exact=True).evaluate("(field) => { field.max = 1; field.value = 1; }")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("hardly anybody would get in")
    assert office.preferences.t_r == 0.992


def test_a_t_r_that_keeps_most_people_out_is_refused():
    calibration = Bundle.read().manifest.calibration
    steep = (*calibration.curve[:-1], msgspec.structs.replace(calibration.curve[-1], false_rejects=0.77))
    require_usable_t_r(calibration := msgspec.structs.replace(calibration, curve=steep), 0.995)
    with pytest.raises(FacelatchError, match="77%"):
        require_usable_t_r(calibration, 0.996)


def test_the_command_s_t_r_comes_before_the_page_s(cli, office, orl):
    office.preferences.set_t_r(0)
    visit = "run", "--source", orl / "s30", "--claim", "ada"
    assert ["recapture" in cli(*visit, *more).out for more in ([], ["--t-r", "1"])] == [False, True]


def test_the_overview_and_health_tell_of_a_hung_camera_by_themselves(site, signed_in, monkeypatch):
    page = signed_in(site)
    expect(page.get_by_role("main")).to_contain_text("In service")
    monkeypatch.setattr(site.kiosk.feed, "fault", lambda: "the camera sends no frames")
    expect(page.get_by_text("Fault: the camera sends no frames")).to_be_visible()
    page.get_by_role("link", name="Health").click()
    expect(page.get_by_role("row").filter(has_text="Camera")).to_contain_text("no picture")


def test_records_that_cannot_be_written_do_not_keep_the_administrator_out(desk, signed_in, office):
    office.store.db.query("CREATE TRIGGER full BEFORE INSERT ON log BEGIN SELECT raise(FAIL, 'the disk is full'); END")
    page = signed_in(desk)
    expect(page.get_by_text("the records cannot be written")).to_contain_text("the disk is full")
    office.store.db.query("DROP TRIGGER full")
    expect(page.get_by_text("the records cannot be written")).to_have_count(0)
    assert office.store.db.value("SELECT outcome FROM log ORDER BY id DESC") == "signed in"


def test_records_that_cannot_be_opened_are_named_on_a_page(desk, tab, office):
    office.folder.key.unlink()
    expect(tab(f"{desk.url}/admin").get_by_role("alert")).to_contain_text("is missing")


@pytest.mark.parametrize("fault", ["certificate", "port"])
def test_a_fault_of_the_remote_listener_leaves_the_screen_and_is_shown(open_site, signed_in, tab, remote, fault):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        broken = {"certificate": "/no/such.crt"} if fault == "certificate" else {"port": busy.getsockname()[1]}
        with open_site(remote_admin=remote | broken) as site:
            expect(tab(site.url).locator("h1")).to_have_text("Hello")
            expect(signed_in(site).get_by_text("Fault:")).to_contain_text(str(broken[fault]))


@pytest.mark.parametrize("fault", ["certificate", "key", "port"])
def test_doctor_names_the_file_or_the_port(cli, orl, remote, tmp_path, fault):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        broken = {fault: busy.getsockname()[1] if fault == "port" else str(tmp_path / "missing.pem")}
        lines = [f"{name} = {value!r}" for name, value in (remote | broken).items()]
        (tmp_path / "kiosk.toml").write_text("\n".join([f"camera.source = '{orl / 's5'}'", "[remote_admin]", *lines]))
        result = cli("doctor", "--config", tmp_path / "kiosk.toml")
    assert result.status == 1 and str(broken[fault]) in result.out


def test_remote_admin_works_without_the_screen_and_under_a_name_with_a_port(open_site, remote, certificate, free_port):
    settings = remote | {"port": free_port, "names": [f"LocalHost:{free_port}"]}
    with open_site(screen={"enabled": False}, remote_admin=settings) as site:
        assert site.addresses == [f"https://localhost:{free_port}"]
        tls = ssl.create_default_context(cafile=certificate.crt)
        assert httpx2.get(f"{site.url}/admin/sign-in", verify=tls, trust_env=False).status_code == 200
