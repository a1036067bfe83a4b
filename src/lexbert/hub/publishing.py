"""Uploading a model to the Hugging Face Hub: the files that it needs, and no others, in one commit."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from fnmatch import fnmatch
from pathlib import Path

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, get_token
from huggingface_hub.utils import validate_repo_id  # type: ignore[attr-defined]

from ..checkpoint_code import code_files
from ..errors import InputError
from ..lexicon import Lexicon
from ..lexicon_files import CORRECTIONS_FILE, LEXICON_FILE, LINKER_FILE
from ..linker import Linkers
from .card import current_card
from .checkpoints import (
    CARD_FILE,
    CORE,
    OPTIONAL_FILES,
    Model,
    current_code,
    is_export,
    load_lexicon,
    locate,
    own_files,
    standalone_files,
)
from .standalone import core_files, has_outdated_core


def check_destination(repository: str) -> None:
    """What can be known without the network, so that a training does not end in a typo."""
    try:
        validate_repo_id(repository)
    except ValueError as error:
        raise InputError(f"Write the repository as OWNER/NAME. {error}") from None
    if get_token() is None:
        raise InputError("You are not logged in to the Hub. Run `hf auth login`, or set HF_TOKEN.")


def files_to_upload(model: Model) -> dict[str, Path | bytes]:
    """Files are chosen by name, so training data, optimizer state and logs in the same folder stay behind."""
    folder = locate(model)
    code = {} if is_export(folder) else current_code(folder) or {"": folder / "modeling_lexbert.py"}
    if missing := [path for path in code.values() if not path.exists()]:
        raise InputError("this part of the model's code is missing. Restore it from a copy.", missing[0])
    paths = [path for path in own_files(folder) if path.suffix != ".py"] + standalone_files(folder)
    if not any(path.suffix in (".safetensors", ".onnx") for path in paths):
        raise InputError("this model has no weights. Restore them from a copy.", model)
    files: dict[str, Path | bytes] = {path.relative_to(folder).as_posix(): path for path in paths}
    files |= code
    if has_outdated_core(folder):
        files = {name: file for name, file in files.items() if not name.startswith(f"{CORE}/")} | core_files()
    lexicon = load_lexicon(folder)[0]
    # Read now, so that an edit during the upload cannot change them. A damaged lexicon must not be published.
    files |= zip((LEXICON_FILE, CORRECTIONS_FILE), map(str.encode, lexicon.texts_to_publish()), strict=True)
    files.pop(LINKER_FILE, None)  # it may have learned from words that were removed since
    if learned := _linker_for(lexicon):
        files[LINKER_FILE] = learned.encode()
    files[CARD_FILE] = current_card(folder).encode()
    return dict(sorted(files.items()))


def _linker_for(lexicon: Lexicon) -> str:
    """Learned afresh, so that those who load the model need not wait for that."""
    lexicon.linker_json = ""
    Linkers.of(lexicon).learn_all()
    return lexicon.linker_json


def upload(files: Mapping[str, Path | bytes], repository: str, public: bool = False) -> tuple[str, bool]:
    """Return the repository's address, and whether it is private. A new one is, unless `public`."""
    check_destination(repository)
    api = HfApi()
    try:
        created = api.create_repo(repository, private=not public, exist_ok=True)
        info = api.model_info(created.repo_id)
        if not info.private and not public:
            raise InputError(
                "this repository is public. Pass --public to publish the model and its lexicon.", repository
            )
        # An earlier model's weights would be taken for this one's, and its modules would puzzle a reader.
        present = [file.rfilename for file in info.siblings or ()]
        modules = _modules_of(api, created.repo_id, present)
        stale = [
            name
            for name in present
            if name not in files and (name in modules or any(fnmatch(name, pattern) for pattern in OPTIONAL_FILES))
        ]
        operations = [*(CommitOperationAdd(*file) for file in files.items()), *map(CommitOperationDelete, stale)]
        api.create_commit(created.repo_id, operations, commit_message="Upload a lexbert model")  # type: ignore[arg-type]
    except InputError:
        raise
    except Exception as error:  # the client lets through the errors of its HTTP and Xet libraries
        reason = " ".join(str(error).split())
        raise InputError(
            f"the upload failed, and your model is unchanged. Push it again. {reason}", repository
        ) from error
    return str(created), bool(info.private)


def _modules_of(api: HfApi, repository: str, present: Sequence[str]) -> set[str]:
    """The modules of the model that is in the repository now. Other Python files there are the user's."""
    with tempfile.TemporaryDirectory() as folder:
        while wanted := code_files(Path(folder), present).intersection(present).difference(os.listdir(folder)):
            for name in wanted:
                api.hf_hub_download(repository, name, local_dir=folder)
        return code_files(Path(folder)) | {name for name in present if name.startswith(f"{CORE}/")}
