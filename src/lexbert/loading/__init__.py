"""Loading a model of any kind."""

from typing import TYPE_CHECKING, Any

from ..hub.checkpoints import Model, is_export, load_checkpoint, locate

if TYPE_CHECKING:
    from ..tagging import Tagger


def load(model: Model, device: Any = None) -> tuple["Tagger", Any]:
    """Load a model and its tokenizer. The code that runs is this package's, never the checkpoint's.

    Args:
        model: A folder, or a Hub id as `OWNER/NAME` or `OWNER/NAME@REVISION`. It can hold an export.
        device: Where torch runs it. By default, a GPU if there is one. An export always runs on the CPU.

    Returns:
        The model and the tokenizer, as `lexbert.tag` takes them.
    """
    if is_export(folder := locate(model)):
        from ..onnx.runtime import load_export

        return load_export(folder)
    return load_checkpoint(folder, device)
