"""The `kernelbook` command."""

import io
import logging
import sys
from pathlib import Path
from typing import Any

import click

from kernelbook.check import check_paths
from kernelbook.document import KernelbookError
from kernelbook.reporting import FORMATS


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except KernelbookError as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=_Commands)
@click.version_option(package_name="kernelbook")
def main() -> None:
    """Compute and check Markdown articles."""


@main.command()
@click.argument("paths", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--format", "style", type=click.Choice(list(FORMATS)), default="text")
@click.option("-v", "--verbose", is_flag=True, help="Say why each page runs.")
def check(paths: tuple[Path, ...], style: str, verbose: bool) -> None:
    """Run and check PATHS: files or folders, by default the current one."""
    log = logging.getLogger("kernelbook")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.DEBUG if verbose else logging.INFO)
    reports = check_paths(list(paths) or [Path()], log)
    for line in FORMATS[style](reports):
        click.echo(line)
    sys.exit(1 if any(report.problems for report in reports) else 0)
