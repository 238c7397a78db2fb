"""The options that `track` and `report` share."""

from typing import Annotated

import typer

_PANEL = "Counting"

Lines = Annotated[
    list[str] | None,
    typer.Option(
        "--line",
        metavar="NAME=X1,Y1,X2,Y2",
        help="Count who crosses; the name is optional.",
        rich_help_panel=_PANEL,
    ),
]
Zones = Annotated[
    list[str] | None,
    typer.Option(
        "--zone",
        metavar="NAME=X1,Y1,...",
        help="Measure visits and density in a polygon.",
        rich_help_panel=_PANEL,
    ),
]
Interval = Annotated[
    str | None, typer.Option(help="The length of a row of counts. By default, 15m.", rich_help_panel=_PANEL)
]
Start = Annotated[
    str | None,
    typer.Option(help="The clock time of the first frame: 2026-05-04T07:52:10.", rich_help_panel=_PANEL),
]
FrozenAfter = Annotated[
    str | None,
    typer.Option(
        help="How long an unchanging picture is still live. By default, 2s.", rich_help_panel=_PANEL
    ),
]
Blur = Annotated[bool, typer.Option("--blur", help="Hide heads in the videos and in the report.")]
