"""Tests CUDA tensors against the same plan on NumPy arrays. It needs PyTorch, CuPy and a GPU."""

import weakref

import ferry
import numpy as np
import pytest
from numpy.testing import assert_array_equal

torch = pytest.importorskip("torch")
cupy = pytest.importorskip("cupy")
pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")

SIZE = (64, 48)
DELAY_CYCLES = 200_000_000  # About 0.1 s, for which a stream is busy.


@pytest.fixture(scope="module")
def plan():
    steps = [ferry.resize((32, 24)), ferry.convert("rgb32f"), ferry.planar()]
    return ferry.Plan(ferry.Device.from_cuda(), steps, "bgr8", SIZE)


def to_cuda(array):
    return torch.from_numpy(array.copy()).cuda()


def test_result_has_the_library_and_memory_of_the_source(plan, image):
    expected = plan.run(image)
    on_cuda, on_host = plan.run(to_cuda(image)), plan.run(torch.from_numpy(image))
    assert on_cuda.is_cuda and not on_host.is_cuda
    assert_array_equal(on_cuda.cpu(), expected)
    assert_array_equal(on_host, expected)
    assert_array_equal(plan.run(cupy.asarray(image)).get(), expected)
    assert_array_equal(plan.run(image, out=torch.zeros_like(on_cuda)).cpu(), expected)
    assert_array_equal(plan.run(to_cuda(image), out=np.zeros_like(expected)), expected)


def test_regions_batches_and_crops(plan, image):
    parent = to_cuda(np.pad(image, ((1, 2), (3, 4), (0, 0))))
    canvas = torch.zeros(3, 30, 40, device="cuda")
    plan.run(parent[1:-2, 3:-4], out=canvas[:, 1:25, 3:35])
    assert_array_equal(canvas.cpu(), np.pad(plan.run(image), ((0, 0), (1, 5), (3, 5))))
    batch = np.stack([image + index for index in range(20)])
    assert_array_equal(plan.run(to_cuda(batch)).cpu(), plan.run(batch))
    crops = [(1, 2, 30, 40), (9, 9, 5, 5)]
    assert_array_equal(plan.run(to_cuda(image), crops=crops).cpu(), plan.run(image, crops=crops))
    with pytest.raises(ferry.Error, match="contiguous"):
        plan.run(to_cuda(image.transpose(2, 0, 1)).permute(1, 2, 0))


def test_run_follows_the_current_stream_without_blocking(plan, image):
    source, pixels = to_cuda(np.zeros_like(image)), to_cuda(image)
    stream = torch.cuda.Stream()
    with torch.cuda.stream(stream):
        plan.run(source) * 1  # Loads the kernels, and fills PyTorch's cache.
        torch.cuda.synchronize()
        torch.cuda._sleep(10 * DELAY_CYCLES)
        source.copy_(pixels)
        result = plan.run(source) * 1
        assert not stream.query()
        assert_array_equal(result.cpu(), plan.run(image))


def test_stream_of_another_library_is_ordered_before_and_after(plan, image):
    source, pixels = to_cuda(np.zeros_like(image)), to_cuda(image)
    with cupy.cuda.Stream(non_blocking=True) as stream:
        target = cupy.zeros((3, 24, 32), "float32")
        torch.cuda._sleep(DELAY_CYCLES)
        source.copy_(pixels)
        with torch.cuda.stream(torch.cuda.ExternalStream(stream.ptr)):
            torch.cuda._sleep(2 * DELAY_CYCLES)
        plan.run(source, out=target)
        source.zero_()
        assert_array_equal(target.get(stream), plan.run(image))


def test_tensor_of_an_unknown_library_is_kept_alive(plan, image):
    class OtherTensor:
        def __init__(self, array):
            self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__

    source = OtherTensor(cupy.asarray(image))
    with pytest.raises(TypeError, match="pass out="):
        plan.run(source)
    reference = weakref.ref(source)
    result = plan.run(source, out=torch.empty(3, 24, 32, device="cuda"))
    del source
    assert reference() is not None
    assert_array_equal(result.cpu(), plan.run(image))


def test_run_is_captured_in_a_cuda_graph(image):
    device = ferry.Device.from_cuda()
    steps = [ferry.lookup(np.arange(256, dtype=np.uint8)[::-1]), ferry.grey_world()]
    plan = ferry.Plan(device, steps, "bgr8", SIZE)
    source, graph = to_cuda(np.zeros_like(image)), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = plan.run(source)
    source.copy_(to_cuda(image))
    graph.replay()
    assert_array_equal(result.cpu(), plan.run(image))


def test_mask_of_a_cuda_tensor(image):
    device, mask = ferry.Device.from_cuda(), (image[..., 0] > 100).astype(np.uint8)
    plan = ferry.Plan(device, [ferry.statistics(mask=ferry.Mask(device, cupy.asarray(mask)))], "bgr8", SIZE)
    assert ferry.read_statistics(plan.run(to_cuda(image)).cpu())[0].count == mask.sum()
