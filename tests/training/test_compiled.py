import os
import subprocess
import sys

import pytest

PROGRAM = """
from whyso.cli.progress import showing_progress
from whyso.training.compiled import compiled

@compiled
def doubled(number):
    return 2 * number

with showing_progress():
    print(doubled(21))
"""


@pytest.mark.parametrize(("writable", "notice"), [(True, "later runs skip"), (False, "set NUMBA_CACHE_DIR")])
def test_code_compiles_with_or_without_a_writable_cache(tmp_path, writable, notice):
    program, cache = tmp_path / "program.py", tmp_path / "__pycache__"
    program.write_text(PROGRAM)
    if not writable:
        cache.touch()  # Permissions do not stop root, but a file in the folder's place does.
    variables = os.environ | dict.fromkeys(["NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "HOME"], str(cache))
    result = subprocess.run([sys.executable, program], env=variables, capture_output=True, text=True)
    assert result.stdout == "42\n", result.stderr
    assert notice in result.stderr
