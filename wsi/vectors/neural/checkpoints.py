"""From a model's name to its files, and to the revision that identifies them."""

import hashlib
import logging
import os
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from wsi.errors import WsiError

log = logging.getLogger("wsi")

_WEIGHTS = "model*.safetensors"
# Neither code nor pickles are ever fetched.
_FILES = [_WEIGHTS, "model.safetensors.index.json", "config.json", "tokenizer*.json"]
_FILES += ["special_tokens_map.json", "vocab.json", "vocab.txt", "merges.txt", "*piece*.model"]
_FILES += ["bpe.codes"]
_VOCABULARIES = ["tokenizer.json", "vocab.*", "*.model"]


def has_extra() -> bool:
    """Return whether torch and transformers are installed."""
    return bool(find_spec("torch") and find_spec("transformers"))


def require_extra() -> None:
    """Raise a `WsiError` that says how to install torch and transformers, if they are missing."""
    if not has_extra():
        raise WsiError(
            "Language models need torch and transformers. In wsi's folder, run: "
            'pip install ".[neural]". On Linux without a GPU, first get the small build of torch: '
            "see docs/language-models.md."
        )


def locate(name: str, revision: str | None = None) -> tuple[Path, str]:
    """Return a model's folder and revision, downloading it if need be.

    `name` is a name on the hub or a folder. The revision is the hub's commit, or else a checksum of
    the files; if one is given, it must match.
    """
    require_extra()
    folder = Path(name)
    is_local = folder.is_dir()
    if not is_local:
        folder = _from_hub(name, revision)
    if not _has_weights(folder):
        raise WsiError(
            f"The model {name} lacks config.json or weights in the safetensors format, the only "
            "one that is safe to load. Convert it with save_pretrained, or choose another."
        )
    if not _has_tokenizer(folder):  # transformers would make one to which every word is unknown.
        raise WsiError(
            f"The model {name} lacks its tokenizer's files, such as tokenizer.json or vocab.txt. "
            "Save the tokenizer in the model's folder, with save_pretrained."
        )
    found = _checksum(folder) if is_local else folder.name
    if is_local and revision not in (None, found):
        raise WsiError(
            f"The model in {name} has changed since the senses were induced. "
            "Put the old files back, or induce the senses again."
        )
    return folder, found


def _from_hub(name: str, revision: str | None) -> Path:
    """Download a model unless there is a local copy, so results do not change by themselves."""
    from huggingface_hub import snapshot_download

    def fetch(*, offline: bool) -> Path:
        return Path(
            snapshot_download(
                name, revision=revision, allow_patterns=_FILES, local_files_only=offline
            )
        )

    with suppress(OSError, ValueError):
        if _has_weights(folder := fetch(offline=True)) and _has_tokenizer(folder):
            return folder
    if os.environ.get("WSI_OFFLINE"):
        raise WsiError(f"The model {name} is not on this computer, and WSI_OFFLINE is set.")
    log.info("Downloading the model %s", name)
    try:
        return fetch(offline=False)
    except Exception as error:  # The hub's client lets its HTTP library's own errors through.
        raise WsiError(
            f"'{name}' is not a folder, and it could not be fetched from huggingface.co "
            f"({type(error).__name__}). Check the name and the connection, or give a folder."
        ) from None


def _has_weights(folder: Path) -> bool:
    return (folder / "config.json").is_file() and any(folder.glob(_WEIGHTS))


def _has_tokenizer(folder: Path) -> bool:
    return any(any(folder.glob(pattern)) for pattern in _VOCABULARIES)


def file_states(name: str) -> tuple[tuple[str, int, int, int], ...]:
    """Return the name, size and times of a model folder's files; nothing for a name on the hub."""
    states = {file.name: file.stat() for file in _files(Path(name))} if Path(name).is_dir() else {}
    return tuple((file, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for file, s in states.items())


def _files(folder: Path) -> list[Path]:
    return sorted({file for pattern in _FILES for file in folder.glob(pattern)})


def _checksum(folder: Path) -> str:
    total = hashlib.sha256()
    for file in _files(folder):
        with file.open("rb") as content:
            total.update(hashlib.file_digest(content, "sha256").digest())
    return f"sha256:{total.hexdigest()[:40]}"
