"""What of Windows can be simulated: the modules and calls that it lacks, and its code page."""

import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def on_windows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, fails=False):
        script = Path(__file__).parents[1] / "support" / "as_on_windows.py"
        result = subprocess.run([sys.executable, "-P", script, *arguments], capture_output=True)
        assert (result.returncode != 0) == fails, result.stderr.decode()
        return (result.stderr if fails else result.stdout).decode()

    return run


def test_a_model_is_trained_saved_and_used_with_letters_outside_the_code_page(on_windows):
    Path("hava.csv").write_text("Sıcaklık,y\n" + "yüksek,Hayır\ndüşük,Evet\n" * 10)  # noqa: RUF001
    assert "düşük" in on_windows("train", "hava.csv", "--target=y", "--algorithm=oner", "--folds=0")
    on_windows("predict", "hava", "hava.csv", "--output=answers.csv")
    assert Path("answers.csv").read_text().count("düşük,Evet,Evet") == 10


def test_serve_says_what_to_use(on_windows):
    assert "Run it in WSL or in Docker" in on_windows("serve", fails=True)
