"""This module is the command `relapse builds`."""

from datetime import datetime
from typing import Annotated, Any

import typer

from relapse.builds.cache import GB, Cache, CachedBuild
from relapse.workflows.shared import flags
from relapse.workflows.shared.output import print_json, progress

app = typer.Typer(help="Manage the cache of torch builds.", no_args_is_help=True)


@app.command("list")
def list_builds(as_json: flags.Json = False) -> None:
    """Show the cached builds, the least recently used first."""
    cache = Cache()
    sizes, total = cache.sizes()
    builds = [_describe(cache, entry, size) for entry, size in sizes.items()]
    if as_json:
        print_json(folder=str(cache.folder), bytes=total, limit=int(cache.limit), builds=builds)
        return
    names = [" with ".join([build["version"], *build["with"]]) for build in builds]
    for name, build in zip(names, builds, strict=True):
        used = f"last used {build['last_used']}" if build["whole"] else "incomplete"
        busy = ", in use" if build["in_use"] else ""
        print(f"{name:{max(map(len, names))}}  {build['bytes'] / GB:5.1f} GB  {used}{busy}")
    print(f"{total / GB:.1f} GB of at most {cache.limit / GB:g} GB, in {cache.folder}")


@app.command()
def prune(
    keep_gb: Annotated[
        float,
        typer.Option("--keep-gb", min=0, help="Keep the most recently used, up to this size."),
    ] = 0,
    as_json: flags.Json = False,
) -> None:
    """Remove the cached builds that no command is using. Nothing else is touched."""
    cache = Cache()
    with cache.changing():
        removed = cache.shrink(keep_gb * GB) if keep_gb else cache.prune(lambda _: False)
        sizes, total = cache.sizes()
    for entry in filter(cache.in_use, sizes):
        progress(f"kept torch {entry.version}, which is in use")
    if as_json:
        print_json(removed=[entry.version for entry in removed], bytes=total)
        return
    for entry in removed:
        print(f"removed torch {entry.version}")
    print(f"{total / GB:.1f} GB left in {cache.folder}")


def _describe(cache: Cache, entry: CachedBuild, size: int) -> dict[str, Any]:
    when = entry.last_used
    return {
        "version": entry.version,
        "with": entry.packages,
        "python": str(entry.python),
        "bytes": size,
        "whole": entry.is_whole,
        "in_use": cache.in_use(entry),
        "last_used": f"{datetime.fromtimestamp(when):%Y-%m-%d %H:%M}" if when else None,
    }
