"""Where another machine can install Kernelbook from. It is in no package index."""

import json
import re
import shutil
import subprocess
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from kernelbook.document import KernelbookError

_ARCHIVES = (".whl", ".zip", ".tar.gz")
# The user name and password in a URL are the user's own, and a query may hold a token.
_ADDRESS = re.compile(
    r"(?:git\+)?(?:https://(?:[^/@\s]*@)?(?P<host>[\w.-]+\.[a-z]+(?::\d+)?)/"
    r"|(?:ssh://)?git@(?P<ssh_host>[\w.-]+\.[a-z]+)(?::\d+/|[:/]))"
    r"(?P<path>[\w./@%+~-]+)(?:\?[^#\s]*)?(?P<fragment>#[\w=/&.-]*)?"
)


def stated_source(url: str) -> str:
    if source := _public(re.sub(r"^kernelbook\s*@", "", url.strip()).strip()):
        return source
    raise KernelbookError(
        "--source takes the https URL of Kernelbook's Git repository, or of a wheel of it"
    )


def installed_source() -> str | None:
    """What the installer recorded; for a folder, the repository that it was cloned from."""
    origin = json.loads(distribution("kernelbook").read_text("direct_url.json") or "{}")
    url, commit = origin.get("url", ""), origin.get("vcs_info", {}).get("commit_id")
    if url.startswith("file:"):
        folder = Path(url2pathname(urlsplit(url).path))
        if not (folder / ".git").exists():
            return None
        url = _git(folder, "remote", "get-url", "origin")
        # The newest commit here that the remote has too.
        commit = _git(folder, "merge-base", commit or "HEAD", "origin/HEAD")
    source = _public(f"{url}@{commit}" if commit else url)
    inner = origin.get("subdirectory")
    return f"{source}#subdirectory={inner}" if source and inner else source


def _public(url: str) -> str | None:
    if not (found := _ADDRESS.fullmatch(url)):
        return None
    scheme = "https" if found["path"].endswith(_ARCHIVES) else "git+https"
    host = found["host"] or found["ssh_host"]
    return f"{scheme}://{host}/{found['path']}{found['fragment'] or ''}"


def _git(folder: Path, *arguments: str) -> str:
    if not shutil.which("git"):
        return ""
    done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True)
    return done.stdout.strip()
