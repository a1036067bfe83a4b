import pytest
from huggingface_hub import constants
from mock_hub import create_hub
from tiny import on_loopback


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """The mock's repositories. This process and its children know no other Hub."""
    app = create_hub()
    with on_loopback(app) as url:
        for name, value in {"HF_ENDPOINT": url, "HF_TOKEN": "made-up", "HF_HUB_DISABLE_XET": "1"}.items():
            monkeypatch.setenv(name, value)
        for name, value in {"ENDPOINT": url, "HF_HUB_DISABLE_XET": True, "HF_HUB_OFFLINE": False}.items():
            monkeypatch.setattr(constants, name, value)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}")
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub-cache"))
        yield app.state.repositories
