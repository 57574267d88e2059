"""Runs whyso's command line without what Windows lacks: python as_on_windows.py ARGUMENTS."""

import errno
import os
import sys
import warnings

_open = os.open


def open_no_folder(path, *arguments, **options):
    if os.path.isdir(path):
        raise PermissionError(errno.EACCES, "Permission denied", path)
    return _open(path, *arguments, **options)


if __name__ == "__main__":
    sys.modules |= dict.fromkeys(["fcntl", "grp", "pwd", "resource", "termios"])
    for name in ("geteuid", "getuid", "sched_getaffinity", "fchmod", "O_DIRECTORY"):
        delattr(os, name)
    os.open = open_no_folder
    sys.stdout.reconfigure(encoding="cp1252")
    # filelock has neither Unix's locks here nor Windows's.
    warnings.filterwarnings("ignore", "only soft file lock")

    from whyso.cli import main

    # Whichever command runs, all of them must import.
    for name in main.list_commands(None):
        main.get_command(None, name)
    main(prog_name="whyso")
