import pytest

from tanks.screens.app import load_settings
from ui.settings import home


def write(content):
    home().mkdir(exist_ok=True)
    path = home() / "tanks.toml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def test_changes_are_remembered_beside_comments_and_another_windows_changes():
    path = write('\ufeff# mine\r\nname = "Jānis"  # me\r\n\r\n[keys]\r\nfire = "F"\r\n')
    first, second = load_settings(), load_settings()
    first.change({"server": "lab:1337", "keys.chat": "y"})
    second.change({"muted": True})
    again = load_settings()
    assert [again[name] for name in ("name", "server", "muted", "keys.fire", "keys.chat")] == [
        *("Jānis", "lab:1337", True, "F", "y")
    ]
    assert "# mine" in path.read_text(encoding="utf-8")


def test_a_file_may_swap_two_keys():
    write('[keys]\nfire = "w"\nturret_up = "space"\n')
    assert load_settings()["keys.fire"] == "w"


def test_two_windows_cannot_save_one_key_for_two_actions():
    first, second = load_settings(), load_settings()
    first.change({"keys.fire": "x"})
    second.change({"keys.chat": "x"})
    assert "fire and chat both have" in second.problem
    assert load_settings()["keys.fire"] == "x"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('muted = true\nname = "Anna\n', "tanks.toml:2:"),
        ('\n\nmuted = "yes"\n', "tanks.toml:3: muted must be true or false"),
        ('[keys]\nfire = "spcae"\n', "tanks.toml:2: 'spcae' is not a key"),
        ('[keys]\nfire = "a"\nfire = "b"\n', "tanks.toml:3:"),
        ('[keys]\nchat = "X"\nfire = "x"\n', "tanks.toml:3: fire and chat both have the key 'x'"),
        ('[keys]\nfire = "w"\nchat = "y"\n', "tanks.toml:2: turret_up and fire both have"),
        ('[keys]\nfire = "enter"\n', "tanks.toml:2: fire and start both have"),
        ('\nkeys = {chat = "y", fire = "m"}\n', "tanks.toml:2: fire and mute both have"),
        ('fullscreen = 1\n[keys]\nfullscreen = "f"\n', "tanks.toml:1: fullscreen must be true"),
        ('name = "a"\nnmae = "b"\n', "tanks.toml:2: there is no setting 'nmae'"),
        ("new = 1\nversion = 2\n", "tanks.toml:2: this program reads only version 1"),
        ('\nname = "Jānis"'.encode("cp1257"), "tanks.toml:2: this is not UTF-8"),
    ],
)
def test_a_broken_file_is_reported_with_its_line_and_never_overwritten(content, message):
    path = write(content)
    before = path.read_bytes()
    settings = load_settings()
    assert message in settings.problem
    settings.change({"name": "Other"})
    assert (settings["name"], settings["keys.fire"], path.read_bytes()) == (
        "Other",
        "space",
        before,
    )
