"""The table of agents whose logs can be read. To add one, write a subclass of `Log` and list it here."""

from pathlib import Path

from routerlib.errors import InputError
from routerlib.history.readers.claude_log import ClaudeLog
from routerlib.history.readers.codex_log import CodexLog
from routerlib.history.readers.log import Log
from routerlib.history.readers.pi_log import PiLog

_SEE_THE_SAMPLE = "To see the sample, give no data: `routerlib report -o report.html`."
READERS: tuple[type[Log], ...] = (PiLog, CodexLog, ClaudeLog)


def agent_logs(project: Path = Path()) -> list[Path]:
    """The agents' log folders that exist on this machine."""
    folders = [folder for reader in READERS for folder in reader.folders(project)]
    found = [folder.expanduser() for folder in folders if folder.expanduser().is_dir()]
    if not found:
        raise InputError(f"no agent logs in {', '.join(map(str, folders))}. {_SEE_THE_SAMPLE}")
    return found
