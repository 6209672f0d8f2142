"""Where a model's files come from: a folder, or the Hugging Face hub."""

import logging
import re
import sys
from pathlib import Path
from typing import Protocol

from jethro_engine.errors import ModelError

CONFIG, VOCABULARY, WEIGHTS = FILES = ("config.json", "spiece.model", "model.safetensors")


class Checkpoint(Protocol):
    identity: str  # the same for every spelling of one model's name

    def fingerprint(self) -> str:
        """Changes when the files do. Never uses the network."""

    def fetch(self, file: str) -> Path: ...


def find_checkpoint(name: str) -> Checkpoint:
    if Path(name).is_dir():
        return _Folder(Path(name).resolve())
    if re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", name, re.ASCII):
        return _HubModel(name)
    raise ModelError("there is no such folder; name a model's folder, or its name on the Hugging Face hub")


class _Folder:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.identity = str(path)

    def fingerprint(self) -> str:
        statuses = [self.fetch(file).stat() for file in FILES]
        return str([(status.st_size, status.st_mtime_ns, status.st_ctime_ns) for status in statuses])

    def fetch(self, file: str) -> Path:
        if not (self._path / file).is_file():
            raise _lacks(file)
        return self._path / file


class _HubModel:
    """A hub model is converted once and then kept as it is, so that a restart never changes translations."""

    def __init__(self, name: str) -> None:
        self.identity = name

    def fingerprint(self) -> str:
        return "hub"

    def fetch(self, file: str) -> Path:
        # Imported here because it takes longer than all the rest of a warm start.
        from huggingface_hub import errors, hf_hub_download
        from huggingface_hub.utils.tqdm import disable_progress_bars

        logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # or it reports every retry
        if not sys.stderr.isatty():
            disable_progress_bars()
        try:
            return Path(hf_hub_download(self.identity, file))
        except (errors.RepositoryNotFoundError, errors.HFValidationError):
            raise ModelError(
                "it is neither a folder nor an open model on the Hugging Face hub; check the name, or set HF_TOKEN"
            ) from None
        except errors.RemoteEntryNotFoundError:
            raise _lacks(file) from None
        except Exception as error:  # the hub's client lets the errors of its HTTP library through
            if isinstance(error, OSError) and error.filename:
                raise ModelError(
                    f"cannot use {error.filename} ({error.strerror}); set HF_HOME to a writable folder"
                ) from None
            raise ModelError(
                f"cannot download {file} ({type(error).__name__}); "
                "check the name, the network and the disk, or name a folder that holds the model"
            ) from None


def _lacks(file: str) -> ModelError:
    return ModelError(f"it has no {file}; name a T5 model with {', '.join(FILES)}")
