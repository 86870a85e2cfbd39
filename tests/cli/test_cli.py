import io
import json

import real


def test_mock_and_show(command, tmp_path, monkeypatch):
    assert command("mock", real.GPT2, tmp_path / "out").code == 0
    shown = command("show", tmp_path / "out", "Hello world", "--json")
    assert json.loads(shown.out) == {"ids": [15496, 995], "tokens": ["Hello", "Ġworld"]}
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"\xef\xbb\xbfHello\x1b[b]")))
    assert command("show", tmp_path / "out").out.startswith("Hello[15496] \\x1b[215] [[58] b[65]")
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm-256color")
    assert "\x1b[" in command("show", tmp_path / "out", "Hello").out


def test_show_says_when_it_mocks(command):
    assert "is not greedy" in command("show", real.GPT2, "Hello").err


def test_errors_are_one_line(command, tmp_path):
    (tmp_path / "empty.json").touch()
    (tmp_path / "ab.json").write_text('["a", "b"]')
    assert "is empty" in command("mock", tmp_path / "empty.json", tmp_path / "out").error
    assert "no file or folder" in command("mock", tmp_path / "missing.txt", tmp_path / "out").error
    assert "cannot encode 'c'" in command("show", tmp_path / "ab.json", "abc").error
    assert "required" in command("mock").error
    assert not (tmp_path / "out").exists()
