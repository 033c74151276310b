import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data():
    """The folder of research data; a test that asks for it skips where there is none."""
    folder = os.environ.get("VANTAGE3D_DATA")
    if not folder:
        pytest.skip("needs the research data: set VANTAGE3D_DATA")
    return Path(folder).resolve()
