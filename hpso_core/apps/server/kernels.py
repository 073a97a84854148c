"""A process for each visitor, and one spare that is ready before the next one comes."""

import asyncio
import subprocess
import sys
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from queue import Empty
from typing import Any

from jupyter_client.asynchronous.client import AsyncKernelClient
from jupyter_server.services.kernels.kernelmanager import AsyncMappingKernelManager

QUIET_SECONDS, LONGEST_WAIT = 2, 12  # a new spare starts once the pages are at rest, or else after this long
COMPILE = "from hpso_core.apps.warm import warm_up; warm_up()"
PREPARE = "import hpso_core.apps.warm as _warm; _spare = _warm.Preparation(); _spare.start()"
HAND_OVER = "import os; os.chdir({!r}); _spare.end()"


def compile_behind() -> None:
    """Have the inner loops compiled while the user reads the first page, where no spare will do it."""
    quiet: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    compiling = subprocess.Popen([sys.executable, "-P", "-c", COMPILE], **quiet)
    threading.Thread(target=compiling.wait, daemon=True).start()


class Client(AsyncKernelClient):
    """How the server runs a notebook's cells."""

    async def wait_for_ready(self, timeout: float | None = None) -> None:
        """Jupyter's own then waits a fifth of a second more, for stray messages that do no harm."""
        while True:
            reply = await self.kernel_info(reply=True, timeout=timeout)
            self.features = reply["content"].get("supported_features", [])
            with suppress(Empty):
                await self.iopub_channel.get_msg(timeout=0.05)
                return

    async def step_aside(self) -> None:
        """Run later cells in a new thread, if the kernel can. A control is served by the one that made it."""
        if "kernel subshells" in self.features:
            self.control_channel.send(self.session.msg("create_subshell_request", {}))
            subshell = (await self.control_channel.get_msg())["content"]["subshell_id"]
            header = partial(type(self.session).msg_header, self.session)
            self.session.msg_header = lambda kind: header(kind) | {"subshell_id": subshell}


class Kernels(AsyncMappingKernelManager):
    spare: str | None = None

    def keep_a_spare(self) -> None:
        self._preparing = asyncio.ensure_future(self._prepare_spare())

    async def start_kernel(self, **options: Any) -> str:  # type: ignore[override]
        if not self.spare or options["kernel_name"] != self.default_kernel_name:
            return await super().start_kernel(**options)
        taken, preparing, self.spare = self.spare, self._preparing, None
        try:
            if taken not in self:
                return await super().start_kernel(**options)
            self._kernels[taken].last_activity = datetime.now(UTC)
            await asyncio.wait([preparing])  # so that the two requests arrive in their order
            await self._execute(taken, HAND_OVER.format(self.cwd_for_path(options["path"])))
            return taken
        finally:
            self.keep_a_spare()  # only now, or on the first run it would compile the same loops again

    async def shutdown_kernel(self, kernel_id: str, now: bool = False, restart: bool = False) -> None:  # type: ignore[override]
        """At once: a page's process has nothing to save, and would complain of being cut short in a cell."""
        await super().shutdown_kernel(kernel_id, now=True, restart=restart)

    async def shutdown_all(self, now: bool = False) -> None:  # type: ignore[override]
        await super().shutdown_all(now=True)

    async def cull_kernel_if_idle(self, kernel_id: str) -> None:
        if kernel_id != self.spare:
            await super().cull_kernel_if_idle(kernel_id)

    def _quiet_seconds(self) -> float:
        times = [kernel.last_activity for kernel in self._kernels.values()]
        return (datetime.now(UTC) - max(times)).total_seconds() if times else QUIET_SECONDS

    async def _prepare_spare(self) -> None:
        deadline = time.monotonic() + LONGEST_WAIT
        while self._quiet_seconds() < QUIET_SECONDS and time.monotonic() < deadline:
            await asyncio.sleep(0.1)
        self.spare = await super().start_kernel()
        await self._execute(self.spare, PREPARE)

    async def _execute(self, kernel_id: str, code: str) -> None:
        client = self.get_kernel(kernel_id).client()
        client.start_channels(iopub=False, stdin=False, hb=False, control=False)
        try:
            await client.execute(code, silent=True, allow_stdin=False, reply=True)
        finally:
            client.stop_channels()
