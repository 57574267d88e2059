"""whyso history"""

import click

from whyso.cli.common import print_json
from whyso.cli.releases import Repository, repository_options, traffic_text
from whyso.schema import Json
from whyso.store.repository.reference import checked_name
from whyso.text import aligned, printable


@click.command("history")
@click.argument("name", type=checked_name)
@repository_options
def command(name: str, repository: Repository, as_json: bool) -> None:
    """List a model's uploads, alias moves, changes of traffic and deletions, the oldest first."""
    reply = repository.history(name)
    if as_json:
        print_json(reply)
        return
    rows = [[_time(event), event["event"], _change(name, event)] for event in reply["history"]]
    click.echo(aligned([["time (UTC)", "event", "change"], *([*map(printable, row)] for row in rows)], "<<<"))
    if reply["rollback"]:
        click.echo(f"\nA rollback would make version {reply['rollback']} live.")


def _time(event: Json) -> str:
    time: str | None = event["time"]
    return time[:19].replace("T", " ") if time else "not recorded"


def _change(name: str, event: Json) -> str:
    if "traffic" in event:
        return traffic_text(name, event["traffic"])
    if "alias" in event:
        return f"{event['alias']}: {event['previous'] or 'none'} -> {event['version'] or 'none'}"
    return f"{name}@{event['version']}  {(event.get('sha256') or '')[:12]}"
