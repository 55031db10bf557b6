import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("tkinter")
pytestmark = pytest.mark.skipif(
    not (shutil.which("Xvfb") and shutil.which("xdotool")), reason="needs Xvfb and xdotool"
)


@pytest.fixture
def display():
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "640x480x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield f":{server.stdout.readline().strip()}"
        server.terminate()


def test_a_box_is_drawn_backwards_after_another_is_undone(scene, tmp_path, display):
    environment = os.environ | {"DISPLAY": display, "PYTHONPATH": str(Path(__file__).parents[2])}
    command = [sys.executable, "-m", "bitrack_ros.cli", "track", "data/scene", "--out", "out"]
    drag = "mousemove {} mousedown 1 mousemove {} mouseup 1 ".format
    actions = f"search --sync --onlyvisible --name bitrack sleep 0.5 {drag('90 9', '120 40')}"
    track = subprocess.Popen(command, cwd=tmp_path, env=environment)
    try:
        for words in (actions, "key BackSpace", f"{drag('45 99', '17 66')} key Return"):
            subprocess.run(["xdotool", *words.split()], env=environment, check=True, timeout=30)
        assert track.wait(30) == 0
    finally:
        track.kill()
    rows = (tmp_path / "out/boxes.csv").read_text().splitlines()
    assert len(rows) == 7 and rows[1].split(",")[2:7] == ["0", "17.0", "66.0", "28.0", "33.0"]
