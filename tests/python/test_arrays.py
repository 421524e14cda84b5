"""Tests the exchange of NumPy arrays."""

import gc

import ferry
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

SIZE = (64, 48)
VIEWS = {
    "region": lambda parent: parent[3:51, 5:69],
    "stepped": lambda parent: parent[:96:2, :128:2],
    "reversed": lambda parent: parent[47::-1, 63::-1, ::-1],
    "transposed": lambda parent: parent.transpose(1, 0, 2)[:48, :64],
}


@pytest.fixture(scope="module")
def mirror(device):
    return ferry.Plan(device, [ferry.flip("horizontal")], "bgr8", SIZE)


@pytest.fixture(scope="module")
def to_tensor(device):
    steps = [ferry.resize((32, 24), interpolation="area"), ferry.convert("rgb32f"), ferry.planar()]
    return ferry.Plan(device, steps, "bgr8", SIZE)


def compute_tensor(image):
    return image.reshape(24, 2, 32, 2, 3).mean((1, 3))[..., ::-1].transpose(2, 0, 1) / 255


@pytest.mark.parametrize("name", VIEWS)
def test_views_are_sources_and_targets(mirror, name):
    parent = np.random.default_rng(2).integers(0, 256, (130, 130, 3), np.uint8)
    source = VIEWS[name](parent)
    assert_array_equal(mirror.run(source), source[:, ::-1])

    target_parent, expected_parent = np.zeros_like(parent), np.zeros_like(parent)
    VIEWS[name](expected_parent)[...] = source[:, ::-1]
    target = VIEWS[name](target_parent)
    assert mirror.run(source, out=target) is target
    assert_array_equal(target_parent, expected_parent)


def test_source_may_be_read_only_broadcast_or_the_target(mirror, image):
    rows = np.broadcast_to(image[0], image.shape)
    assert_array_equal(mirror.run(rows), rows[:, ::-1])
    with pytest.raises(TypeError, match="writable"):
        mirror.run(image, out=rows)
    expected = image[:, ::-1].copy()
    assert_array_equal(mirror.run(image, out=image), expected)


def test_batches_may_overlap(mirror, image):
    batch = np.stack([image, 255 - image, image // 2])
    expected = batch[:2, :, ::-1].copy()
    mirror.run(batch[:2], out=batch[1:])
    assert_array_equal(batch[1:], expected)


def test_planar_result_and_batch(to_tensor, image):
    assert to_tensor.output().shape == (3, 24, 32)
    assert_allclose(to_tensor.run(image), compute_tensor(image), atol=1e-5)
    batch = np.stack([image, 255 - image])
    assert_allclose(to_tensor.run(batch), [compute_tensor(item) for item in batch], atol=1e-5)
    blob = to_tensor.run(image, out=np.empty((1, 3, 24, 32), np.float32))
    assert_allclose(blob[0], compute_tensor(image), atol=1e-5)


def test_crops_give_a_batch(to_tensor, image):
    result = to_tensor.run(image, crops=[(0, 0, 64, 48), (5, 7, 32, 24)])
    assert_allclose(result[0], compute_tensor(image), atol=1e-5)
    assert_allclose(result[1], image[7:31, 5:37, ::-1].transpose(2, 0, 1) / 255, atol=1e-5)
    assert to_tensor.run(image, crops=[]).shape == (0, 3, 24, 32)


def test_result_outlives_its_plan_and_device(image):
    result = ferry.Plan(ferry.Device(), [ferry.flip("horizontal")], "bgr8", SIZE).run(image)
    gc.collect()
    assert_array_equal(result, image[:, ::-1])


def test_mismatches_name_the_cause(mirror, image):
    with pytest.raises(ferry.Error, match=r"shape \(64, 48, 3\), expected uint8 of shape \(48, 64, 3\)"):
        mirror.run(image.transpose(1, 0, 2))
    with pytest.raises(ferry.Error, match="is float32"):
        mirror.run(image.astype(np.float32))
    with pytest.raises(ferry.Error, match="are int64"):
        mirror.run(image.astype(np.int64))
    with pytest.raises(ferry.Error, match="holds 1 images, expected 2"):
        mirror.run(np.stack([image, image]), out=image)
    with pytest.raises(TypeError, match="DLPack, got list"):
        mirror.run(image.tolist())
