"""Commands start under a supervisor."""

import asyncio

from cgci.process import supervised


def test_a_script_that_is_still_open_for_writing_starts_once_it_is_closed(tmp_path):
    script, log = tmp_path / "script", tmp_path / "log"

    async def run():
        with script.open("w") as writer:
            writer.write("#!/bin/sh\nexit 7\n")
            writer.flush()
            script.chmod(0o755)
            asyncio.get_running_loop().call_later(0.5, writer.close)
            return await supervised.supervise(
                [str(script)], cwd=tmp_path, env={}, stdout=log, stderr=log, timeout=30
            )

    assert asyncio.run(run()).status == 7
