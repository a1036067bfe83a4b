"""`lexbert export`, `lexbert serve` and `lexbert push`."""

import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..errors import InputError, require
from .console import FolderOption, ModelArgument, OverwriteOption, note, print_table

PublicOption = Annotated[bool, Option("--public", help="Allow a public repository. A new one is otherwise private.")]


def export(
    model: ModelArgument,
    output: FolderOption,
    int8: Annotated[bool, Option("--int8", help="Multiply in 8 bits: much faster, and nearly as accurate.")] = False,
    overwrite: OverwriteOption = False,
) -> None:
    """Convert a model to ONNX, for speed on a CPU. The new folder works as a MODEL."""
    from ..onnx.export import export as run

    run(model, output, int8, overwrite)
    note(f"Saved the export in {output}")


def serve(
    model: Annotated[
        str | None, Argument(metavar="[MODEL]", help="A model's folder, or its Hub id. With none, the page makes one.")
    ] = None,
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes any free port.")] = 8000,
    host: Annotated[str, Option(metavar="ADDRESS", help="Beyond loopback, the page needs a token.")] = "127.0.0.1",
    workspace: Annotated[
        Path | None, Option(metavar="FILE", help="Where texts and reviews are kept. By default, beside the model.")
    ] = None,
    encoder: Annotated[
        str | None,
        Option(metavar="NAME", help="For the models that the page makes. By default, BERT for the language."),
    ] = None,
    browser: Annotated[bool | None, Option(help="Open the page. By default, only with no MODEL.")] = None,
) -> None:
    """Start the workbench page and the HTTP API."""
    if model is None and workspace is not None:
        raise InputError("--workspace is for a MODEL. A model that the page makes has its own.")
    if model is not None and encoder is not None:
        raise InputError("--encoder is for the models that the page makes. Leave out either it or MODEL.")
    require("serve", "fastapi_offline", "uvicorn")
    from ..serving import serve as run

    for readers in ("files", "dictionaries"):  # the page shows what they understood
        logging.getLogger(f"lexbert.{readers}").setLevel(logging.WARNING)
    run(model, host, port, workspace, encoder, opens_browser=model is None if browser is None else browser)


def push(
    model: ModelArgument,
    repository: Annotated[str, Argument(metavar="REPO", help="OWNER/NAME on the Hugging Face Hub.")],
    public: PublicOption = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only list the files.")] = False,
) -> None:
    """Upload a model with its code, lexicon and card, in one commit."""
    from ..hub.publishing import files_to_upload, upload

    files = files_to_upload(model)
    sizes = {name: file.stat().st_size if isinstance(file, Path) else len(file) for name, file in files.items()}
    print_table(("File to upload", "Bytes"), ((name, f"{size:,}") for name, size in sizes.items()), stderr=not dry_run)
    if not dry_run:
        url, is_private = upload(files, repository, public)
        note(f"Uploaded to {url}, which is {'private' if is_private else 'public'}.")
