import os

from whyso.store.repository import state_cache
from whyso.store.repository.state_cache import StateCache
from whyso.store.repository.storage import FolderStorage


def write(folder, live, modified):
    """In place and equally long, so that only the time can change the stamp."""
    file = folder / "credit/aliases.json"
    file.parent.mkdir(exist_ok=True)
    file.write_text(f'{{"aliases": {{"live": {live}}}}}')
    os.utime(file, (modified, modified))


def test_a_second_write_within_the_same_tick_is_seen(tmp_path, monkeypatch):
    monkeypatch.setattr(state_cache, "_TICK_SECONDS", 3600)
    cache = StateCache(FolderStorage(tmp_path))
    for live in 1, 2, 3:
        write(tmp_path, live, modified=100)
        assert cache.get("credit").aliases == {"live": live}


def test_a_settled_file_is_read_again_only_when_it_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(state_cache, "_TICK_SECONDS", -1)
    cache = StateCache(FolderStorage(tmp_path))
    write(tmp_path, 1, modified=100)
    cache.get("credit")
    assert cache.get("credit") is cache.get("credit")
    write(tmp_path, 2, modified=200)
    assert cache.get("credit").aliases == {"live": 2}
