"""Where models come from and where they are kept, for every command that loads one."""

from dataclasses import dataclass
from pathlib import Path

from platformdirs.unix import Unix

from jethro.settings.options import setting
from jethro.settings.values import PATH


@dataclass(frozen=True)
class StoreSettings:
    cache_dir: Path | None = setting(None, PATH, "FOLDER", "Where models are kept. Default: ~/.cache/jethro.")

    @property
    def folder(self) -> Path:
        """The default follows the XDG rules on macOS too, since models that users have stored are there."""
        return self.cache_dir or Unix("jethro").user_cache_path
