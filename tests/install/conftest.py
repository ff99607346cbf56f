import os

import pytest

pytest.register_assert_rewrite("shell")


@pytest.fixture(scope="session")
def codec_settings():
    """CMake settings that bundle the codecs: fetched, unless the environment has their sources."""
    names = ["BOWSTRING_ZSTD_SOURCE", "BOWSTRING_LZ4_SOURCE"]
    return {"BOWSTRING_BUNDLE_CODECS": "ON"} | {
        name: os.environ[name] for name in names if name in os.environ
    }
