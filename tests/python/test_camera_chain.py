"""Tests the bindings for model inputs, raw images and views."""

import ferry
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal


def test_antialiased_resize_and_quantization(device):
    row = np.array([[7, 14, 28, 56, 0, 7]], np.float32)
    steps = [ferry.resize((3, 1), antialias=True), ferry.clamp(12, 30), ferry.quantize(0.5, -10)]
    assert_array_equal(ferry.Plan(device, steps, "mono32f", (6, 1)).run(row), np.int8([[16, 50, 14]]))


def test_preprocessor_on_a_batch_of_different_sizes(device, image, tmp_path):
    config = tmp_path / "preprocessor_config.json"
    config.write_text('{"image_processor_type": "CLIPImageProcessor", "size": 16, "crop_size": 16}')
    steps = ferry.read_preprocessor(config)
    images = [image, image[:, :21], image[5:25]]
    batch = ferry.Plan(device, steps, "rgb8", (64, 48)).run_batch(images)
    assert batch.shape == (3, 3, 16, 16)
    for tensor, source in zip(batch, images, strict=True):
        assert_allclose(tensor, ferry.Plan(device, steps, "rgb8", source.shape[1::-1]).run(source), atol=1e-5)


def test_packed_mosaic(device):
    # Each block of three bytes holds the codes 0x400 and 0x400.
    packed = np.tile(np.uint8([0x40, 0x40, 0]), (8, 4))
    steps = [
        ferry.black_level(0, saturation=4080),
        ferry.lens_shading(np.full((2, 2, 3), (1, 1.5, 1), np.float32)),
        ferry.white_balance((2, 1, 1)),
        ferry.demosaic("menon"),
        ferry.convert("rgb8"),
    ]
    result = ferry.Plan(device, steps, "bayer_rggb12_csi2p", (8, 8)).run(packed)
    assert_array_equal(result, np.broadcast_to((128, 96, 64), (8, 8, 3)))
    with pytest.raises(ferry.Error, match="gains"):
        ferry.white_balance((1, 0, 1))


def test_view_round_trips_through_a_file(tmp_path):
    source = ferry.Camera((64, 48), [[50, 0, 31.5], [0, 50, 23.5], [0, 0, 1]])
    view = ferry.fit_view(source, horizontal_fov_degrees=90, size=(20, 10))
    ferry.write_camera(tmp_path / "view.yaml", view, "opencv")
    assert ferry.read_camera(tmp_path / "view.yaml").project((1, 0, 1)) == pytest.approx((19.5, 4.5))
