"""Install actionlint from conda-forge into the given folder."""

import asyncio
import sys

import rattler


async def install(prefix: str) -> None:
    machine = rattler.VirtualPackage.detect()
    packages = await rattler.solve(["conda-forge"], ["actionlint=1.7"], virtual_packages=machine)
    await rattler.install(packages, prefix, show_progress=False)


asyncio.run(install(sys.argv[1]))
