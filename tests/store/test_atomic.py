import pytest

from whyso.store.atomic import atomic_file


@pytest.mark.parametrize("name", ["folder", "nowhere/answers.csv"])
def test_a_failure_names_the_file_and_leaves_no_draft(tmp_path, name):
    (tmp_path / "folder").mkdir()
    with (
        pytest.raises((IsADirectoryError, FileNotFoundError)) as raised,
        atomic_file(tmp_path / name) as file,
    ):
        file.write(b"answers")
    assert raised.value.filename == str(tmp_path / name)
    assert [path.name for path in tmp_path.iterdir()] == ["folder"]
