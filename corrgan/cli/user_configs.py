"""A Hydra source for users' config folders, in which names and durations stay text."""

from pathlib import Path

import yaml
from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra.core.plugins import Plugins
from hydra.plugins.config_source import ConfigResult
from omegaconf import OmegaConf

from corrgan.configuration import TEXT_KEYS

# As a file of a group spells them, and as an experiment does.
_KEYS = (*TEXT_KEYS, *(f"data.{key}" for key in TEXT_KEYS), "max_time", "trainer.max_time")


class _UserConfigs(FileConfigSource):
    @staticmethod
    def scheme() -> str:
        return "corrgan"

    def load_config(self, config_path: str) -> ConfigResult:
        result = super().load_config(config_path)
        text = (Path(self.path) / self._normalize_file_name(config_path)).read_text("utf-8")
        # YAML reads ON as true, and 0700 and 1:00:00:00 as numbers; its base loader does not.
        written = OmegaConf.create(yaml.load(text, yaml.BaseLoader) or {})
        for key in _KEYS:
            if OmegaConf.select(result.config, key, throw_on_resolution_failure=False) is None:
                continue
            if (as_written := OmegaConf.select(written, key)) not in ("false", "False"):
                OmegaConf.update(result.config, key, as_written, merge=False)
        return result


def source_of(folder: Path) -> str:
    """The folder as an entry for Hydra's search path."""
    Plugins.instance().register(_UserConfigs)
    return f"{_UserConfigs.scheme()}://{folder.resolve()}"
