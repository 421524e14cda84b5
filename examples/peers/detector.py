"""Times a 1080p CUDA image to a normalized 640x360 tensor: ferry, torchvision and CV-CUDA.

Usage: python3 detector.py [WIDTH HEIGHT]

It prints median microseconds for each call, with the calls queued and the peers interleaved.
"""

import importlib.util
import sys
from typing import Any

import ferry
import torch
from timing import Implementation, print_times
from torchvision.transforms.v2 import functional

MEAN, DEVIATION = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
WIDTH, HEIGHT = 640, 360


def run_torchvision(image: Any) -> Any:
    planes = functional.resize(image.permute(2, 0, 1), [HEIGHT, WIDTH], antialias=False)
    return functional.normalize(functional.to_dtype(planes, torch.float32, scale=True), MEAN, DEVIATION)


def make_cvcuda(images: list[Any]) -> Implementation:
    """CV-CUDA at its best: one fused call and a normalization, between tensors that are wrapped once."""
    import cvcuda

    stream = cvcuda.as_stream(torch.cuda.current_stream())
    sources = [cvcuda.as_tensor(image[None], "NHWC") for image in images]
    result = torch.empty(1, 3, HEIGHT, WIDTH, device="cuda")
    resized, target = (cvcuda.as_tensor(tensor, "NCHW") for tensor in (torch.empty_like(result), result))
    mean, deviation = (
        cvcuda.as_tensor(torch.tensor(values, device="cuda").view(1, 3, 1, 1), "NCHW")
        for values in (MEAN, DEVIATION)
    )
    planes = result[0]
    flags = cvcuda.NormalizeFlags.SCALE_IS_STDDEV

    def run(index: int) -> Any:
        cvcuda.resize_crop_convert_reformat_into(
            resized, sources[index], (WIDTH, HEIGHT), cvcuda.Interp.LINEAR, (0, 0),
            scale=1 / 255, stream=stream,
        )  # fmt: skip
        cvcuda.normalize_into(target, resized, mean, deviation, flags, stream=stream)
        return planes

    return run


def make_implementations(images: list[Any]) -> dict[str, Implementation]:
    steps = [ferry.resize((WIDTH, HEIGHT)), ferry.convert("rgb32f"), ferry.normalize_imagenet()]
    plan = ferry.Plan(ferry.Device.from_cuda(), [*steps, ferry.planar()], "rgb8", images[0].shape[1::-1])
    target = plan.run(images[0])
    compiled = torch.compile(run_torchvision)
    implementations: dict[str, Implementation] = {
        "ferry": lambda index: plan.run(images[index]),
        "ferry, out=": lambda index: plan.run(images[index], out=target),
        "torchvision": lambda index: run_torchvision(images[index]),
        "torchvision, compiled": lambda index: compiled(images[index]),
    }
    if importlib.util.find_spec("cvcuda"):
        implementations["CV-CUDA"] = make_cvcuda(images)
    return implementations


def main() -> None:
    width, height = map(int, sys.argv[1:] or (1920, 1080))
    torch.cuda.set_stream(torch.cuda.Stream())
    # Together they exceed the GPU's cache.
    images = [torch.randint(256, (height, width, 3), dtype=torch.uint8, device="cuda") for _ in range(32)]
    implementations = make_implementations(images)
    for name, run in implementations.items():
        torch.testing.assert_close(run(0), run_torchvision(images[0]), rtol=0, atol=0.03, msg=name)
    title = f"{torch.cuda.get_device_name()}, {width}x{height}"
    print_times(title, implementations, len(images), 200, torch.cuda.synchronize)


if __name__ == "__main__":
    main()
