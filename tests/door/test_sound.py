"""With the real espeak-ng, and a stand-in for aplay that keeps what it is given."""

import io
import itertools
import os
import shutil
import time
import wave
from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from edge.config import SoundSettings
from edge.devices.cameras import StillCamera
from edge.devices.speaker import Speaker, play
from edge.devices.speech import Utterance, render
from edge.devices.tones import Tone, samples_of
from edge.door.machine import Claimed, Phase, State
from edge.errors import DeviceError
from edge.matching.turn_course import Side
from edge.vision.hints import Hint
from edge.web.kiosk.prompts import FOLDER, read_language
from edge.web.kiosk.voice import Voice, speak_prompts

SETTINGS = SoundSettings(enabled=True)
WELCOME, HELLO = Utterance(Tone.ACCEPT, "Welcome"), Utterance(None, "Hello")


@pytest.fixture
def espeak():
    return shutil.which("espeak-ng") or pytest.skip("needs Debian's espeak-ng")


@pytest.fixture
def programs(espeak, tmp_path, monkeypatch):
    """aplay plays for as long as the file `hold` exists."""
    (folder := tmp_path / "programs").mkdir()
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")

    def install(name, script):
        (folder / name).write_text(f"#!/bin/sh\ncd {folder}\n{script}\n")
        (folder / name).chmod(0o755)

    def lines(name):
        return (folder / name).read_text().splitlines() if (folder / name).exists() else []

    def clips(name):
        return [(folder / f"{each}.wav").read_bytes() for each in lines(name)]

    record = 'printf "%s\\n" "$@" >arguments; cat >$$.wav; echo $$ >>begun'
    install("aplay", f"{record}\nwhile [ -e hold ]; do sleep 0.01; done; echo $$ >>ended")
    install("espeak-ng", f'echo >>rendered; exec {espeak} "$@"')
    return SimpleNamespace(install=install, lines=lines, clips=clips, hold=folder / "hold")


def wav_of(utterance, language="en", settings=SETTINGS):
    return render(utterance, language, settings).wav


def samples_in(wav):
    with wave.open(io.BytesIO(wav)) as file:
        return np.frombuffer(file.readframes(file.getnframes()), np.int16).astype(float)


def listening(language="en"):
    said = []
    speaker = SimpleNamespace(say=lambda utterance, interrupt: said.append((*utterance, interrupt)))
    return Voice(speaker, read_language(language)), said


def test_no_two_tones_sound_alike():
    assert len(Tone) == 8  # an Enum merges members of the same value
    for pair in itertools.combinations(Tone, 2):
        one, other = (samples_of(tone, 8000) for tone in pair)
        assert np.correlate(one, other, "full").max() < 0.8 * np.linalg.norm(one) * np.linalg.norm(other), pair


@pytest.mark.parametrize("code", sorted(each.stem for each in FOLDER.glob("*.toml")))
def test_each_language_has_a_voice_that_asks_for_the_turn_briefly(espeak, code):
    headline = read_language(code).prompts["turn-left"][0]
    clip = render(Utterance(Tone.TURN_LEFT, headline), code.upper(), SETTINGS)
    assert 1 < clip.seconds < 2.5 and samples_in(clip.wav)[11_025:].std() > 500
    assert clip.wav != wav_of(Utterance(Tone.TURN_LEFT, headline), "it")


def test_volume_and_speed_are_settings(espeak):
    usual, quiet, fast = (
        samples_in(wav_of(WELCOME, settings=each))
        for each in (SETTINGS, SoundSettings(volume=25), SoundSettings(words_per_minute=300))
    )
    assert quiet.std() == pytest.approx(usual.std() / 4, rel=0.01) and len(fast) < 0.9 * len(usual)


def test_text_that_looks_like_an_option_stays_text(programs, tmp_path):
    clip = render(Utterance(None, f"-w{tmp_path}/out"), "en", SETTINGS)
    play(clip, "--list-pcms a;b")
    assert clip.seconds > 1 and not (tmp_path / "out").exists()
    assert programs.lines("arguments") == ["--quiet", "--device=--list-pcms a;b"]


def test_alsas_own_player_takes_a_clip(espeak):
    if not shutil.which("aplay"):
        pytest.skip("needs Debian's alsa-utils")
    play(clip := render(WELCOME, "en", SETTINGS), "null")
    with pytest.raises(DeviceError, match=r"aplay failed on the device absent: .*open error"):
        play(clip, "absent")


def test_a_stale_prompt_is_cut_off_and_none_is_rendered_twice(programs, eventually):
    programs.hold.touch()
    with closing(Speaker(SETTINGS, "en")) as speaker:
        for count, utterance in enumerate((WELCOME, HELLO, WELCOME), 1):
            speaker.say(utterance)
            eventually(lambda count=count: len(programs.lines("begun")) == count)
    assert len(programs.lines("rendered")) == 2 and not programs.lines("ended")
    assert programs.clips("begun") == [wav_of(WELCOME), wav_of(HELLO), wav_of(WELCOME)]
    for player in programs.lines("begun"):
        with pytest.raises(ProcessLookupError):
            os.getpgid(int(player))


def test_a_prompt_that_does_not_interrupt_waits_its_turn(programs, eventually):
    programs.hold.touch()
    with closing(Speaker(SETTINGS, "en")) as speaker:
        speaker.say(WELCOME)
        eventually(lambda: programs.lines("begun"))
        speaker.say(HELLO, interrupt=False)
        time.sleep(0.1)
        programs.hold.unlink()
        eventually(lambda: len(programs.lines("ended")) == 2)
    assert programs.clips("ended") == [wav_of(WELCOME), wav_of(HELLO)]


def test_the_tone_is_played_when_the_words_fail(programs, eventually, caplog):
    with closing(Speaker(SoundSettings(voice="absent"), "en")) as speaker:
        speaker.say(WELCOME)
        assert eventually(lambda: programs.clips("ended")) == [wav_of(Utterance(Tone.ACCEPT, ""))]
    assert "voice does not exist" in caplog.text


def test_a_player_that_hangs_is_ended(programs, monkeypatch):
    monkeypatch.setattr("edge.devices.speaker._GRACE_SECONDS", 0)
    programs.hold.touch()
    with pytest.raises(DeviceError, match="hangs"):
        play(render(Utterance(Tone.PIN, ""), "en", SETTINGS), "default")


@pytest.mark.parametrize(
    ("state", "tone"),
    [
        (State(Phase.OPEN, faults=()), Tone.ACCEPT),
        (State(Phase.DENIED, faults=()), Tone.DENY),
        (State(Phase.ADVISING, hint=Hint.TOO_FAR, faults=()), Tone.TRY_AGAIN),
        (State(Phase.TURNING, claim=Claimed(side=Side.LEFT), faults=()), Tone.TURN_LEFT),
        (State(Phase.TURNING, claim=Claimed(side=Side.RIGHT), faults=()), Tone.TURN_RIGHT),
        (State(Phase.PIN, faults=()), Tone.PIN),
        (State(Phase.LOCKED_OUT, faults=()), Tone.LOCKED_OUT),
        (State(faults=("camera: it does not answer",)), Tone.OUT_OF_SERVICE),
    ],
)
def test_each_answer_has_its_tone_and_is_said_once(state, tone):
    voice, said = listening()
    for each in (State(), state, replace(state, since=1)):
        voice(each)
    assert [each[0] for each in said] == [tone]


def test_the_same_hint_is_said_each_time_that_the_door_asks_again():
    voice, said = listening()
    for phase in (Phase.ADVISING, Phase.LOOKING, Phase.ADVISING):
        voice(State(phase, hint=Hint.TOO_FAR, faults=()))
    assert [each[0] for each in said] == [Tone.TRY_AGAIN] * 2


def test_a_visit_is_told_in_the_screens_language_without_the_name_or_the_number(start, photo):
    door, (voice, said) = start(), listening("de")
    door.kiosk.listeners.append(voice)
    door.visit("1001", photo(5, 1))
    words = {key: ". ".join(prompt) for key, prompt in read_language("de").prompts.items()}
    assert said == [(None, words["looking"], True), (Tone.ACCEPT, words["open"], True), (None, words["idle"], False)]


@pytest.mark.parametrize("script", ["exit 1", "exec sleep 4"])
@pytest.mark.parametrize("program", ["aplay", "espeak-ng"])
def test_broken_sound_neither_stops_nor_slows_the_door(programs, start, photo, eventually, program, script):
    programs.install(program, f"echo >>tried; {script}")
    door = start()
    with speak_prompts(door.kiosk):
        door.kiosk.listeners[-1](door.kiosk.state)
        eventually(lambda: programs.lines("tried"))
        began = time.monotonic()
        assert door.visit("1001", photo(5, 1)) == Phase.OPEN and time.monotonic() - began < 3


def test_a_missing_prompt_does_not_stop_the_door(start, photo, caplog):
    door, language = start(), read_language("en")
    del language.prompts["looking"]
    door.kiosk.listeners.append(Voice(SimpleNamespace(say=lambda *_, **__: None), language))
    assert door.visit("1001", photo(5, 1)) == Phase.OPEN and "a listener of the door failed" in caplog.text


def test_run_speaks_with_the_screen_off(programs, cli, photo, tmp_path, monkeypatch):
    monkeypatch.setattr("edge.devices.sources.open_camera", lambda _: StillCamera(photo(5, 1)))
    settings = 'sound.enabled = true\nlock.seconds = 1\nscreen = {enabled = false, language = "es"}'
    (tmp_path / "kiosk.toml").write_text(settings)
    assert cli("run", "--config", tmp_path / "kiosk.toml", "--claim", "1001", "--no-liveness").status == 0
    assert wav_of(Utterance(Tone.ACCEPT, ". ".join(read_language("es").prompts["open"])), "es") in programs.clips(
        "ended"
    )


def test_doctor_speaks_and_names_a_missing_card(programs, facelatch, orl, tmp_path):
    (tmp_path / "kiosk.toml").write_text(f'sound.enabled = true\ncamera.source = "{orl / "s5"}"')
    command = "doctor", "--config", tmp_path / "kiosk.toml", "--state", tmp_path / "state"
    assert "ok    sound" in facelatch(*command).out and programs.clips("ended")
    programs.install("aplay", "echo 'audio open error' >&2; exit 1")
    assert "FAIL  sound   aplay failed on the device default: audio open error" in facelatch(*command).out
