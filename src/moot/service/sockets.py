"""Room for a server's or a worker's connections."""

import contextlib
import sys


def allow_many_sockets() -> None:
    """The usual limit of 1,024 open files, or 256, is reached long before moot's own limits."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with contextlib.suppress(ValueError, OSError):
            wanted = 10_240 if hard == resource.RLIM_INFINITY else min(hard, 65_536)
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
