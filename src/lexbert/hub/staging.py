"""Writing a model's folder, so that neither a failure nor a second job spoils what was there."""

import filecmp
import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..checkpoint_code import set_aside
from ..errors import InputError
from ..files.locks import exclusive
from ..lexicon import Lexicon
from ..lexicon_files import CORRECTIONS_FILE, HISTORY_FOLDER, LEXICON_FILE, LINKER_FILE, replace_file
from .card import is_edited, write_card
from .checkpoints import CARD_FILE, CONFIG_FILE, CORE, load_lexicon, own_files

logger = logging.getLogger(__name__)

STAGING = ".staging"


def check_free(folder: Path, overwrite: bool, source: Path | None = None, ignored: Path | None = None) -> None:
    """Refuse a folder whose contents would be replaced unasked, and the folder of the `source` model in any case."""
    if not folder.exists():
        return
    if not folder.is_dir():
        raise InputError("this is a file. Give a folder as --output.", folder)
    if source is not None and folder.samefile(source):
        raise InputError("this is the model itself. Choose another --output.", folder)
    was_killed = (folder / STAGING).exists() and not (folder / CONFIG_FILE).exists()
    if not (overwrite or was_killed) and any(item not in (ignored, folder / STAGING) for item in folder.iterdir()):
        raise InputError("this folder is not empty. Choose another --output, or pass --overwrite.", folder)
    if folder / LEXICON_FILE in own_files(folder):
        Lexicon.load(folder / LEXICON_FILE)  # its corrections are to be kept, so a damaged line must show now


@contextmanager
def staged(folder: Path, source: Path | None = None) -> Iterator[Path]:
    """Yield an empty folder for a model. If the block ends without an error, the model moves into `folder`.

    The corrections of a model that was there carry over, and so does an edited README, or else that of the `source`.
    """
    (staging := folder / STAGING / "model").parent.mkdir(parents=True, exist_ok=True)
    with exclusive(folder / STAGING / "lock", folder):
        try:
            shutil.rmtree(staging, ignore_errors=True)  # what a killed job left
            staging.mkdir()
            yield staging
            _move_in(staging, folder, source)
        finally:
            shutil.rmtree(folder / STAGING, ignore_errors=True)


def _move_in(staging: Path, folder: Path, source: Path | None) -> None:
    old = set(own_files(folder))
    for file in filter(Path.is_file, (folder / HISTORY_FOLDER).glob("[!.]*")):  # about the texts of the model before
        file.unlink()
    if folder / LEXICON_FILE in old:
        lexicon = load_lexicon(staging)[0]
        if dropped := [
            name for name in Lexicon.load(folder / LEXICON_FILE, only=()).tables if name not in lexicon.tables
        ]:
            logger.warning("The new model keeps the old one's corrections, but not its tables: %s", ", ".join(dropped))
        lexicon.save(folder / LEXICON_FILE)  # under the file's lock, so that not even an edit made just now is lost
        for name in (LEXICON_FILE, CORRECTIONS_FILE, LINKER_FILE):
            (staging / name).unlink(missing_ok=True)
        shutil.rmtree(staging / HISTORY_FOLDER, ignore_errors=True)
        old -= {folder / LEXICON_FILE, folder / CORRECTIONS_FILE, folder / LINKER_FILE}
    # Its configuration goes last, so that a new folder is not taken for a model until it is whole.
    files = sorted(filter(Path.is_file, staging.rglob("[!.]*")), key=lambda file: file.name == CONFIG_FILE)
    mode = files[-1].stat().st_mode  # safetensors makes its file readable only by its owner
    targets = [folder / file.relative_to(staging) for file in files]
    for file, target in zip(files, targets, strict=True):
        target.parent.mkdir(parents=True, exist_ok=True)
        if target.exists() and target not in old and not filecmp.cmp(file, target, shallow=False):
            set_aside(target)
        file.chmod(mode)
        replace_file(file, target)
    for file in old.difference(targets):
        file.unlink(missing_ok=True)  # it would be taken for a part of the new model
    if folder / CORE / "__init__.py" in old.difference(targets):
        shutil.rmtree(folder / CORE)  # or the user's next `tag.py` would be taken for an export's

    if edited := next((place for place in (folder, source) if place is not None and is_edited(place)), None):
        logger.info("%s is kept as you edited it. Check that it describes the new model.", edited / CARD_FILE)
        if edited != folder:
            shutil.copyfile(edited / CARD_FILE, folder / CARD_FILE)
    else:
        write_card(folder)
