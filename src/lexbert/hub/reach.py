"""Finding out within seconds that the Hub cannot be reached. Its client would retry each file for a minute."""

import os
from pathlib import Path

from ..errors import InputError

TIMEOUT_SECONDS = 5
MIRROR = "https://hf-mirror.com"


def reachable(name: str, revision: str | None = None) -> str:
    """What to load a folder or a Hub id from: `name` itself or, if the Hub is out of reach, its copy in the cache."""
    from huggingface_hub import constants, try_to_load_from_cache

    if os.path.exists(name) or (problem := _problem(name, revision)) is None:
        return name
    if isinstance(config := try_to_load_from_cache(name, "config.json", revision=revision), str):
        return str(Path(config).parent)
    raise InputError(
        f"there is no such folder, and the Hub at {constants.ENDPOINT} cannot be reached ({problem}). "
        f"Set the environment variable HF_ENDPOINT to a mirror, such as {MIRROR}, "
        "or download the model elsewhere and give its local folder.",
        name,
        code="no_hub",
        mirror=MIRROR,
    )


def _problem(name: str, revision: str | None) -> str | None:
    """Why the Hub does not answer. That it has no such model is an answer, which the loader reports."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url
    from huggingface_hub.errors import HfHubHTTPError, HFValidationError

    try:
        get_hf_file_metadata(hf_hub_url(name, "config.json", revision=revision), timeout=TIMEOUT_SECONDS)
    except HfHubHTTPError as error:
        return f"status {error.response.status_code}" if error.response.status_code >= 500 else None
    except HFValidationError:
        return None
    except Exception as error:  # the client lets through the errors of its HTTP library
        return str(error).partition("\n")[0] or type(error).__name__
    return None
