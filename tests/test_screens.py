"""The client's screens in this process, for the mouse, the gamepad, sound and odd text."""

import ctypes
import itertools
import re
from pathlib import Path

import pygame
import pytest
from harness import LOOPBACK, ROOT, needs, until
from hypothesis import given
from hypothesis import strategies as st

from net.address import Address
from net.loop import Loop, clock
from tanks.extensions import Leave
from tanks.feed import Line, Topic
from tanks.screens import overlays
from tanks.screens.actions import ACTIONS
from tanks.screens.app import LEAST_SIZE, App
from tanks.screens.menu import MenuScreen
from tanks.screens.play import PlayScreen, Venue
from tanks.session import Manners
from ui import clipboard, text
from ui.form import Form
from ui.sound import Speaker
from ui.widgets import Button, Label
from ui.window import Window


class Driver:
    def __init__(self, window, loop):
        self.window, self.loop = window, loop
        self.app = App(window, loop, Manners(), None, ROOT, Address(LOOPBACK, 1))
        window.push(MenuScreen(self.app))

    def turn(self):
        """Run the frame loop for two frames."""
        end, passes = clock() + 0.035, itertools.count()
        while next(passes) < 2 or clock() < end:  # twice at least, however long a pass takes
            self.window.read_input(clock())
            self.loop.run_once(0.002)
            self.window.draw_if_due(clock())
        self.window.read_input(clock())  # so that the screens have seen all that has arrived

    def until(self, condition):
        return until(lambda: self.turn() or condition())

    def widgets(self):
        forms = [form for form in vars(self.window.screens[-1]).values() if isinstance(form, Form)]
        return forms[-1]._reachable()

    def captions(self):
        return [getattr(widget, "caption", "table") for widget in self.widgets()]

    def click(self, caption, offset=None):
        self.until(lambda: caption in self.captions())
        self.window.screens[-1].draw(self.window.surface, clock())
        rect = self.widgets()[self.captions().index(caption)].rect
        point = pygame.Vector2(rect.move(offset).topleft if offset else rect.center)
        scale = pygame.display.get_surface().get_width() / self.window.surface.get_width()
        self.click_at(tuple(map(round, point * scale)))

    def click_at(self, position):
        pygame.event.post(pygame.event.Event(pygame.MOUSEBUTTONDOWN, button=1, pos=position))
        self.turn()

    def press(self, name, mod=0):
        for kind in (pygame.KEYDOWN, pygame.KEYUP):
            key, scancode = pygame.key.key_code(name), getattr(pygame, f"KSCAN_{name.upper()}")
            pygame.event.post(pygame.event.Event(kind, key=key, scancode=scancode, mod=mod))
        self.turn()

    def play_on(self, game):
        screen = PlayScreen(self.app, Venue(Address(LOOPBACK, game.port)))
        self.window.push(screen)
        self.until(lambda: screen._session and screen._session.mine)
        return screen._session


@pytest.fixture
def driver(monkeypatch, tmp_path):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("SDL_JOYSTICK_ALLOW_BACKGROUND_EVENTS", "1")  # a dummy has no focus
    monkeypatch.setenv("SDL_AUDIODRIVER", "disk")
    monkeypatch.setenv("SDL_DISKAUDIOFILE", str(tmp_path / "sound.raw"))
    with Loop() as loop, Window("test", (1000, 690), LEAST_SIZE) as window:
        yield Driver(window, loop)


def test_a_room_is_run_by_mouse_alone(driver, server):
    game = server()
    driver.click("SERVER ADDRESS")
    pygame.event.post(pygame.event.Event(pygame.TEXTINPUT, text=game.address))
    driver.click("Connect")
    screen = driver.window.screens[-1]
    lobby = driver.until(lambda: screen._session and screen._session.lobby)
    driver.click_at((990, 300))
    for caption in ("All rooms", "ITS MAP", "Create"):
        driver.click(caption)
    driver.until(lambda: lobby.is_host and lobby.room.map_name == "courtyard")
    driver.click_at((990, 300))
    for caption in ("BOT", "Add a bot", "Add a bot"):
        driver.click(caption)
    driver.until(lambda: len(lobby.members) == 3)
    driver.click("Remove from the room")
    driver.until(lambda: [m.name for m in lobby.members.values()][1:] == ["Bot 2 (hard)"])
    driver.click("Start the round")
    game.expect("room 2: countdown")
    assert driver.app.settings["server"] == game.address


@pytest.mark.parametrize("size", [(640, 420), (320, 400)])
def test_a_small_window_shows_every_dialog_whole_and_takes_clicks(driver, server, size):
    def is_whole():
        screen, surface = driver.window.screens[-1], driver.window.surface
        screen.draw(surface, clock())
        form = getattr(screen, "form", None) or screen._form
        return all(form._area.contains(each.rect) for each in form._visible())

    pygame.display.set_mode(size)
    for caption in ("Help", "Change keys", "Back", "Back", "Find a server", "Back"):
        driver.click(caption)
        assert is_whole(), caption
    session = driver.play_on(server())
    driver.until(lambda: session.lobby)
    driver.press("r")
    driver.click("All rooms")
    driver.until(lambda: "Join" in driver.captions())
    assert is_whole()
    driver.click("Create")
    driver.until(lambda: session.lobby.is_host)
    driver.press("r")
    assert is_whole()


def test_a_form_too_tall_shows_the_focus_and_its_complaint_and_takes_no_hidden_click(driver):
    pressed = []
    buttons = [Button(name, lambda name=name: pressed.append(name)) for name in "abcd"]
    complaint, area = Label("No"), pygame.Rect(0, 100, 200, 100)
    form = Form(*buttons[:3], complaint, buttons[3])
    form.focus = buttons[2]
    form.draw(pygame.Surface((300, 300)), area, 0)
    assert area.contains(buttons[2].rect.union(complaint.rect))
    for button in buttons[0], buttons[3], buttons[2]:
        form.handle(pygame.event.Event(pygame.MOUSEBUTTONDOWN, button=1, pos=button.rect.center))
    assert pressed == ["c"]


@pytest.mark.parametrize(("chatting", "lowest"), [(False, 200), (True, 400)])
def test_long_chat_leaves_the_battlefield_and_the_chat_line_in_sight(chatting, lowest):
    surface = pygame.Surface((700, 560), pygame.SRCALPHA)
    feed = [Line(0, Topic.CHAT, "long " * 40, speaker="Anna")] * 12
    overlays.draw_feed(surface, surface.get_rect(), feed, chatting, pygame.Rect(0, 0, 0, 0), 0)
    assert 0 < surface.get_bounding_rect().bottom < lowest


@pytest.mark.filterwarnings("ignore:pygame.scrap")  # pygame-ce has newer calls, which pygame lacks
def test_pasting_types_the_clipboard_as_one_line(driver):
    def copy(words):
        pygame.scrap.init()
        pygame.scrap.put(clipboard.TEXT_TYPE, words.encode(clipboard.ENCODING))

    menu = driver.window.screens[-1]
    copy("\u200b lab\u00a01337\r\n")
    driver.press("v", pygame.KMOD_LCTRL | pygame.KMOD_RALT)  # AltGr
    assert not menu._address.value
    driver.press("v", pygame.KMOD_LCTRL)
    assert menu._address.value == "lab 1337"
    driver.click("YOUR NAME")
    copy("Jānis\n  Bērziņš\x1b" + "!" * 100_000)
    driver.press("insert", pygame.KMOD_LSHIFT)
    assert driver.app.settings["name"] == "Jānis Bērziņš".ljust(24, "!")


def test_a_plain_server_is_offered_nothing_that_cannot_work(driver, server):
    driver.play_on(server("--plain"))
    driver.press("t")
    assert isinstance(driver.window.screens[-1], PlayScreen)
    driver.press("r")
    assert driver.captions() == [
        *("Back to the game", "Start the round", "Help", "Settings", "Leave the server")
    ]


def test_down_goes_to_the_row_below(driver, server):
    driver.play_on(server("--plain"))
    for key in ("r", "down", "return"):
        driver.press(key)
    assert "Change keys" in driver.captions()


def test_a_rebound_key_works_at_once_and_is_remembered(driver, server):
    driver.click("Settings")
    driver.click("table", offset=(50, 3 * 30 + 20))
    driver.press("return")
    driver.press("m")  # drive right takes the mute key
    driver.click("Back")
    session = driver.play_on(server(rows=["@RRR"]))
    driver.press("m")
    driver.until(lambda: session.mine.cell == (1, 0))
    again = App(driver.window, driver.loop, Manners(), None, ROOT, None)
    assert (again.bindings.label("drive_right"), again.bindings.label("mute")) == ("M", "Right")
    assert not again.speaker.muted


def test_no_binding_takes_enter_from_the_menus(driver, server):
    start = next(action for action in ACTIONS if action.name == "start")
    driver.app.bindings.bind(start, "m")  # mute gets Enter
    driver.click("Help")
    driver.press("return")
    assert isinstance(driver.window.screens[-1], MenuScreen)
    assert not driver.app.speaker.muted
    driver.play_on(server("--plain"))
    driver.press("return")
    assert driver.app.speaker.muted


def test_the_first_menu_knows_a_rebound_help_key(driver):
    driver.app.bindings.bind(next(action for action in ACTIONS if action.name == "help"), "f2")
    driver.press("f2")
    assert "Change keys" in driver.captions()


def test_the_room_list_says_when_going_back_leaves_the_server(driver, server):
    session = driver.play_on(server())
    driver.until(lambda: session.lobby and session.lobby.rooms)
    driver.press("r")
    driver.click("All rooms")
    assert driver.captions()[-1] == "Back"
    session.ask(Leave())
    driver.click("Leave the server")
    assert isinstance(driver.window.screens[-1], MenuScreen)


def test_a_shot_is_heard_unless_muted(driver, server, tmp_path):
    def heard():
        return bool((tmp_path / "sound.raw").read_bytes().strip(b"\0"))

    session = driver.play_on(server(rows=["@" + "R" * 20]))
    driver.press("m")
    driver.press("space")
    driver.until(lambda: session.scene.shots)
    driver.until(lambda: not session.scene.shots)
    assert not heard()
    driver.press("m")
    driver.until(lambda: driver.press("space") or heard())


def test_no_audio_device_means_silence(monkeypatch):
    monkeypatch.setenv("SDL_AUDIODRIVER", "no such driver")
    Speaker().play(())
    assert pygame.mixer.get_init() is None


def test_a_gamepad_works_the_menu_and_the_tank(driver, server):
    maps = Path("/proc/self/maps")
    needs(maps.exists(), "Linux, to find SDL's virtual gamepad")
    sdl = ctypes.CDLL(re.search(r"/\S*libSDL2-2\S*", maps.read_text())[0])
    sdl.SDL_JoystickOpen.restype = ctypes.c_void_p
    pad = ctypes.c_void_p(sdl.SDL_JoystickOpen(sdl.SDL_JoystickAttachVirtual(1, 6, 15, 0)))
    driver.turn()

    def tap(button):
        for state in (1, 0):
            sdl.SDL_JoystickSetVirtualButton(pad, button, state)
            driver.turn()

    def lean(axis, value):
        sdl.SDL_JoystickSetVirtualAxis(pad, axis, ctypes.c_int16(value))

    for name in ("DPAD_DOWN", "DPAD_DOWN", "A"):
        tap(getattr(pygame, f"CONTROLLER_BUTTON_{name}"))
    assert "DIRECTORY" in driver.captions()
    tap(pygame.CONTROLLER_BUTTON_B)
    session = driver.play_on(server(rows=["@RRR"] + ["RRRR"] * 12))
    tap(pygame.CONTROLLER_BUTTON_B)  # must not leave the game
    lean(pygame.CONTROLLER_AXIS_LEFTX, 30000)
    lean(pygame.CONTROLLER_AXIS_RIGHTY, 30000)
    driver.until(lambda: (session.mine.cell, session.mine.turret.letter) == ((3, 0), "B"))
    tap(pygame.CONTROLLER_BUTTON_A)
    driver.until(lambda: any(each.what.name == "FIRED" for each in session.scene.history))


@given(
    st.text(st.characters() | st.sampled_from("\0\u200b\u00ad\ud800\u0301🙂")), st.integers(-5, 300)
)
def test_any_text_can_be_drawn(words, width):
    assert text.render(words, 14, max_width=width).get_width() <= max(width, 20)
    assert "".join(text.wrap(words, 14, width)).replace(" ", "") == text.drawable(words).replace(
        " ", ""
    )


def test_latvian_czech_and_russian_letters_have_glyphs_of_their_own():
    letters = (
        "āčēģīķļņšūžĀČĒĢĪĶĻŅŠŪŽáďéěíňóřťúůýĎĚŇŘŤŮ" + "".join(map(chr, range(0x410, 0x450))) + "Ёё"
    )
    missing = pygame.image.tobytes(text.render("\u4e2d", 20), "RGBA")
    assert all(pygame.image.tobytes(text.render(c, 20), "RGBA") != missing for c in letters)
    assert text.drawable("a\u0304") == "ā"
