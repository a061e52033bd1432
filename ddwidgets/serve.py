"""Voilà, set up for `ddwidgets app`."""

from typing import Any

from traitlets.config import Config
from voila.app import Voila

ABANDONED = 3600  # seconds after which a kernel whose page vanished without a word is stopped


def set_xsrf_cookie(request: Any, **_: Any) -> None:
    """A page that closes asks for its kernel to be stopped, and is refused unless it has this cookie."""
    _ = request.xsrf_token  # reading it sets the cookie


if __name__ == "__main__":
    settings = {
        "VoilaConfiguration": {"prelaunch_hook": set_xsrf_cookie},
        "MappingKernelManager": {"cull_idle_timeout": ABANDONED},
    }
    Voila.launch_instance(config=Config(settings))
