from datetime import date

import click

from ..hints import command_for
from . import options
from .output import say, show, show_json
from .target import Target, pass_target


@click.command()
@click.argument("month", type=options.MONTH)
@click.option("--yes", is_flag=True, help="Do not ask first.")
@options.jobs
@options.as_json
@pass_target
def retire(target: Target, month: date, yes: bool, jobs: int | None, as_json: bool) -> None:
    """Free the disk of a month, such as 2020-09, and keep its exports, logs and metrics.

    The delivered files become the only source of its tweets. So each is read first, and nothing is
    dropped unless they give every stored row again. `restore` loads the month anew.
    """
    db = target.connect()
    name = f"{month:%Y-%m}"
    say(f"The delivered files will be the only source of the tweets of {name}. Keep them safe.")
    if not yes:
        click.confirm(f"Check them, and then drop {name} from final_db?", abort=True, err=True)

    with db.live_notices(say):
        db.execute("CALL retire_month(%s, %s)", month, jobs)
    if as_json:
        show_json({"month": month, "state": "retired"})
    else:
        show(f"{name} is retired. `{command_for(db.schema)} restore {name}` brings it back.")
