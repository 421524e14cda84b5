import ferry
import numpy as np
import pytest


@pytest.fixture(scope="session")
def device():
    return ferry.Device()


@pytest.fixture
def image():
    return np.random.default_rng(1).integers(0, 256, (48, 64, 3), np.uint8)


def pytest_report_header():
    return f"device: {ferry.Device().name}"
