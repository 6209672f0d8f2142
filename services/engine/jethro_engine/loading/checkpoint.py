"""Where a model's files come from: a folder, or the Hugging Face hub."""

import logging
import re
import sys
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

from jethro.pair import Pair
from jethro_engine.errors import ModelError
from jethro_engine.loading.mozilla_folder import MozillaFolder, holds_mozilla_files
from jethro_engine.loading.pytorch_file import read_pytorch_file
from jethro_engine.loading.safetensors_file import read_tensors
from jethro_engine.network.operations import Packed

_READERS = {"model.safetensors": read_tensors, "pytorch_model.bin": read_pytorch_file}
_SUFFIXES = (".bin", ".json", ".model", ".safetensors", ".spm")  # of the files that a family may read


class Checkpoint(Protocol):
    identity: str  # the same for every spelling of one model's name

    def fingerprint(self) -> str:
        """A string that changes when the files do. It is found without the network."""

    def read(self, file: str) -> bytes | None:
        """One of the model's small files, or None if it has no such file."""

    def read_weights(self) -> Mapping[str, Packed]: ...


def find_checkpoint(name: str, pair: Pair, revision: str | None = None) -> Checkpoint:
    if Path(name).is_dir():
        if revision:
            raise ModelError("it is a folder, which has no revisions; leave --revision out")
        folder = Path(name).resolve()
        return MozillaFolder(folder, pair) if holds_mozilla_files(folder) else _Folder(folder)
    if re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", name, re.ASCII):
        return _HubModel(name, revision)
    raise ModelError("there is no such folder; name a model's folder, or its name on the Hugging Face hub")


class _TransformersFiles(ABC):
    """A model in the files that `transformers` saves."""

    @abstractmethod
    def fetch(self, file: str) -> Path | None:
        """Where the file is on disk, or None if the model has no such file."""

    def read(self, file: str) -> bytes | None:
        return path.read_bytes() if (path := self.fetch(file)) else None

    def read_weights(self) -> Mapping[str, Packed]:
        for file, read in _READERS.items():
            if path := self.fetch(file):
                return read(path)
        raise ModelError(f"it has no {' or '.join(_READERS)}; name a model whose weights are in one file")


class _Folder(_TransformersFiles):
    def __init__(self, path: Path) -> None:
        self._path = path
        self.identity = str(path)

    def fingerprint(self) -> str:
        files = (file for file in sorted(self._path.iterdir()) if file.suffix in _SUFFIXES and file.is_file())
        return str([(status.st_size, status.st_mtime_ns, status.st_ctime_ns) for status in map(Path.stat, files)])

    def fetch(self, file: str) -> Path | None:
        return self._path / file if (self._path / file).is_file() else None


class _HubModel(_TransformersFiles):
    """A hub model is converted once and then kept as it is, so that a restart never changes translations."""

    def __init__(self, name: str, revision: str | None) -> None:
        self.identity = name
        self._revision = revision

    def fingerprint(self) -> str:
        return "hub"

    def fetch(self, file: str) -> Path | None:
        # Imported here because it takes longer than all the rest of a warm start.
        from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache
        from huggingface_hub.utils.tqdm import disable_progress_bars

        logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # or it reports every retry
        if not sys.stderr.isatty():
            disable_progress_bars()
        try:
            return Path(hf_hub_download(self.identity, file, revision=self._revision))
        except (errors.RepositoryNotFoundError, errors.HFValidationError):
            raise ModelError(
                "it is neither a folder nor an open model on the Hugging Face hub; check the name, or set HF_TOKEN"
            ) from None
        except errors.RevisionNotFoundError:
            raise ModelError(f"it has no revision {self._revision}; name a commit, a tag or a branch") from None
        except errors.RemoteEntryNotFoundError:
            return None
        except Exception as error:  # the hub's client lets the errors of its HTTP library through
            if isinstance(error, OSError) and error.filename:
                raise ModelError(
                    f"cannot use {error.filename} ({error.strerror}); set HF_HOME to a writable folder"
                ) from None
            if not isinstance(try_to_load_from_cache(self.identity, file, revision=self._revision), str | None):
                return None  # the hub is out of reach, but said earlier that the file does not exist
            names = "the name, the revision" if self._revision else "the name"
            raise ModelError(
                f"cannot download {file} ({type(error).__name__}); "
                f"check {names}, the network and the disk, or name a folder that holds the model"
            ) from None
