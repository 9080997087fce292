"""A command receives the global options through `@pass_target`."""

import click

from ..target import Target

__all__ = ["Target", "pass_target"]

pass_target = click.make_pass_decorator(Target)
