"""PostgreSQL, MySQL and MariaDB, each new and on a free loopback port."""

import os
import shutil
import subprocess
import tempfile
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import pg8000.dbapi
import pymysql

from tests.support.server import HOST, eventually, free_ports


class Database:
    def __init__(self, dialect, connection):
        self.dialect = dialect
        self._cursor = connection.cursor()
        connection.autocommit = True

    def execute(self, statement):
        self._cursor.execute(statement)

    def answers(self, query, column_types, records):
        """The query's rows for a table of these records, in their order."""
        mark = "`" if self.dialect == "mysql" else '"'
        columns = [f"{mark}{name.replace(mark, mark * 2)}{mark} {own}" for name, own in column_types.items()]
        places = ", ".join(["(" + ", ".join(["%s"] * (len(columns) + 1)) + ")"] * len(records))
        values = [value for row, record in enumerate(records) for value in (row, *record.values())]
        self.execute("DROP TABLE IF EXISTS records")
        self.execute(f"CREATE TABLE records ({', '.join(['id INTEGER', *columns])})")
        self._cursor.execute(f"INSERT INTO records VALUES {places}", values)
        self.execute(query)
        names = [name for name, *_ in self._cursor.description]
        return [dict(zip(names, row, strict=True)) for row in sorted(self._cursor.fetchall())]


@contextmanager
def _connected(folder, command, connect, **options):
    def connection():
        assert process.poll() is None, (folder / "log").read_text()
        with suppress(pg8000.dbapi.Error, pymysql.Error):
            return connect()

    with (folder / "log").open("wb") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log, **options)
    try:
        with closing(eventually(connection)) as opened:
            yield opened
    finally:
        process.terminate()
        process.wait()


@contextmanager
def postgresql():
    programs, [port] = max(Path("/usr/lib/postgresql").glob("*/bin")), free_ports(1)
    with tempfile.TemporaryDirectory() as name:
        # PostgreSQL refuses to run as root.
        folder, options = Path(name), {"user": "nobody", "cwd": name}
        shutil.chown(folder, "nobody")
        flags = ["--pgdata=data", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale"]
        subprocess.run([programs / "initdb", "--no-sync", *flags], check=True, **options)
        command = [programs / "postgres", "-F", "-D", "data", "-h", HOST, "-p", str(port), "-k", ""]
        command += ["-c", "timezone=UTC"]
        with _connected(
            folder, command, lambda: pg8000.dbapi.connect("postgres", HOST, port=port), **options
        ) as connection:
            yield Database("postgresql", connection)


@contextmanager
def _mysql_server(program, *own_flags, initialize=False):
    [port] = free_ports(1)
    with tempfile.TemporaryDirectory() as name:
        command = [program, "--no-defaults", "--user=root", f"--datadir={name}"]
        if initialize:
            subprocess.run([*command, "--initialize-insecure"], check=True)
        command += [f"--bind-address={HOST}", f"--port={port}", f"--socket={name}/socket", *own_flags]
        with _connected(
            Path(name), command, lambda: pymysql.connect(host=HOST, port=port, user="root")
        ) as connection:
            database = Database("mysql", connection)
            database.execute("CREATE DATABASE whyso CHARACTER SET utf8mb4")
            database.execute("USE whyso")
            yield database


def mysql():
    # Debian's mysqld is a link to MariaDB.
    programs = (Path(folder, "mysqld") for folder in os.get_exec_path())
    program = next(own for own in programs if own.exists() and not own.is_symlink())
    return _mysql_server(program, "--mysqlx=OFF", initialize=True)


def mariadb():
    return _mysql_server("mariadbd", "--skip-grant-tables")
