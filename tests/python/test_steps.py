"""Tests that the module passes each kind of argument to the library."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ferry
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

ROOT = Path(__file__).parents[2]
SIZE = (64, 48)
MATRIX = [[50, 0, 31.5], [0, 50, 23.5], [0, 0, 1]]


def run_steps(device, steps, image, input_format="bgr8"):
    return ferry.Plan(device, steps, input_format, SIZE).run(image)


def test_every_step_of_the_library_is_in_the_module():
    headers = "".join(path.read_text() for path in (ROOT / "lib/include/ferry").glob("*.hpp"))
    names = set(re.findall(r"^\[\[nodiscard\]\] step (\w+)\(", headers, re.MULTILINE))
    assert {"resize", "depth_to_cloud", "point_step"} <= names
    assert [name for name in names if "-> ferry.Step" not in getattr(ferry, name).__doc__] == []


def test_sampling_keywords_and_matrices(device, image):
    shift = np.array([[1, 0, 2], [0, 1, 0]])
    result = run_steps(device, [ferry.affine(shift, interpolation="nearest", fill=(1, 2, 3))], image)
    assert_array_equal(result[:, 2:], image[:, :-2])
    assert (result[:, :2] == (1, 2, 3)).all()
    for border, mode in ("replicate", "edge"), ("reflect", "symmetric"), ("reflect_101", "reflect"):
        result = run_steps(device, [ferry.affine(shift, border=border)], image)
        assert_array_equal(result, np.pad(image, ((0, 0), (2, 0), (0, 0)), mode)[:, :-2])
    with pytest.raises(TypeError, match="nearest"):
        ferry.resize(SIZE, interpolation="bilinear")


def test_arrays_as_tables(device, image):
    table = np.random.default_rng(3).integers(0, 256, 256, np.uint8)
    positions = np.stack(np.meshgrid(np.arange(64)[::-1], np.arange(48)), axis=-1)
    steps = [ferry.remap(positions), ferry.convolve([[0, 0, 1]], border="replicate"), ferry.lookup(table)]
    assert_array_equal(run_steps(device, steps, image)[:, :-1], table[image[:, ::-1][:, 1:]])


def test_graph_with_merge_and_reductions(device, image):
    mask = image[..., 0] > 100
    graph = ferry.Graph()
    first, second = graph.add_input("bgr8", SIZE), graph.add_input(ferry.ImageSpec("bgr8", SIZE))
    graph.add_output(graph.add_merge([first, second], [ferry.absolute_difference()]))
    graph.add_output(graph.add_steps(first, [ferry.statistics(mask=ferry.Mask(device, mask))]))
    graph.add_output(graph.add_steps(second, [ferry.histogram(4)]))
    other = image[::-1]
    difference, statistics, histogram = ferry.Plan(device, graph).run_graph([image, other])
    assert_array_equal(difference, abs(image.astype(int) - other))
    green = ferry.read_statistics(statistics)[1]
    assert green.mean == pytest.approx(image[..., 1][mask].mean())
    assert image[green.maximum.at[::-1]][1] == green.maximum.value
    assert ferry.read_histogram(histogram)[2] == np.bincount(other[..., 2].ravel() // 64).tolist()


def test_custom_steps_and_update(device, image):
    def make_offset(amount):
        return ferry.point_step("offset", "pixel.x += amount;", {"amount": amount})

    shift = ferry.warp_step("shift", "position.y += 1;", to_input=lambda p: (p[0], p[1] + 1))
    plan = ferry.Plan(device, [shift, make_offset(0)], "bgr8", SIZE)
    plan.update(1, make_offset(-300))
    with ThreadPoolExecutor(4) as pool:
        for result in pool.map(plan.run, [image] * 16):
            assert_array_equal(result[:-1], image[1:] * (0, 1, 1))
    assert plan.to_source((3, 4)) == (3, 5)
    with pytest.raises(ferry.DeviceError, match=r"step 0 \(broken\), line 1"):
        run_steps(device, [ferry.point_step("broken", "pixel.x = unknown;")], image)


def test_custom_stencil(device, image):
    def fit(spec):
        stage = ferry.Stage("stencil", spec, "EACH_CHANNEL(i, channels) c[i] = TAP(1, 0).c[i];")
        stage.reach = (1, 0)
        return [stage]

    assert_array_equal(run_steps(device, [ferry.Step("right", fit)], image)[:, :-1], image[:, 1:])
    with pytest.raises(ferry.Error, match="must return a list of Stage"):
        run_steps(device, [ferry.Step("empty", lambda spec: None)], image)
    with pytest.raises(ZeroDivisionError):
        run_steps(device, [ferry.Step("failing", lambda spec: 1 / 0)], image)


def test_camera_pose_and_cloud(device):
    camera = ferry.Camera(SIZE, MATRIX)
    assert_array_equal(camera.matrix, MATRIX)
    assert camera.project((1, 0, 2)) == (56.5, 23.5)
    assert camera.project((0, 0, -1)) is None
    to_world = np.eye(4)
    to_world[:3, 3] = 1, 2, 3
    pose = ferry.Pose.from_camera_to_world(to_world, "opencv")
    assert_allclose((pose * pose).position, (2, 4, 6))
    depth = np.full((48, 64), 2000, np.uint16)
    cloud = run_steps(device, [ferry.depth_to_cloud(camera, pose)], depth, "depth16")
    assert_allclose(cloud[0, 0], (1 - 31.5 / 25, 2 - 23.5 / 25, 5), atol=1e-5)


def test_calibration_files(tmp_path):
    file = ROOT / "data/calibrations/wide.yaml"
    assert ferry.read_camera(file) == ferry.read_rig([file]).cameras[0].camera
    with pytest.raises(ferry.Error, match="missing.yaml"):
        ferry.read_camera(tmp_path / "missing.yaml")
    (tmp_path / "broken.yaml").write_text("camera_matrix:\n  data: [1, 2\nimage_width: {")
    with pytest.raises(ferry.Error, match="broken.yaml"):
        ferry.read_camera(tmp_path / "broken.yaml")
    (tmp_path / "path.txt").write_text("0.5 1 2 3 0 0 0 1\n")
    [(seconds, pose)] = ferry.read_trajectory(tmp_path / "path.txt")
    assert (seconds, pose.position) == (0.5, (1, 2, 3))
