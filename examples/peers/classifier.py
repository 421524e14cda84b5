"""Times an antialiased resize to 224x224: ferry, torchvision, and Pillow or CV-CUDA.

Usage: python3 classifier.py [WIDTH HEIGHT]

It uses CUDA if PyTorch can. Each implementation resizes 8-bit RGB to 8-bit RGB.
"""

import importlib.util
import sys
from typing import Any

import ferry
import torch
from PIL import Image
from timing import Implementation, print_times
from torchvision.transforms.v2 import functional

SIZE = (224, 224)
METHODS = {
    "linear": (functional.InterpolationMode.BILINEAR, Image.Resampling.BILINEAR),
    "cubic": (functional.InterpolationMode.BICUBIC, Image.Resampling.BICUBIC),
}


def make_cvcuda(images: list[Any], method: str) -> Implementation:
    import cvcuda

    stream = cvcuda.as_stream(torch.cuda.current_stream())
    sources = [cvcuda.as_tensor(image[None], "NHWC") for image in images]
    result = torch.empty(*SIZE, 3, dtype=torch.uint8, device="cuda")
    target = cvcuda.as_tensor(result[None], "NHWC")
    interpolation = getattr(cvcuda.Interp, method.upper())

    def run(index: int) -> Any:
        cvcuda.pillowresize_into(target, sources[index], cvcuda.Format.RGB8, interpolation, stream=stream)
        return result

    return run


def make_implementations(device: ferry.Device, images: list[Any], method: Any) -> dict[str, Implementation]:
    torchvision_mode, pillow_filter = METHODS[method]
    steps = [ferry.resize(SIZE, interpolation=method, antialias=True)]
    plan = ferry.Plan(device, steps, "rgb8", images[0].shape[1::-1])
    # torchvision is fastest on interleaved channels, which this view keeps.
    planes = [image[None].permute(0, 3, 1, 2) for image in images]
    implementations: dict[str, Implementation] = {
        "ferry": lambda index: plan.run(images[index]),
        "torchvision": lambda index: functional.resize(planes[index], SIZE, torchvision_mode)[0].permute(
            1, 2, 0
        ),
    }
    if not images[0].is_cuda:
        pillow_images = [Image.fromarray(image.numpy()) for image in images]
        implementations["Pillow"] = lambda index: pillow_images[index].resize(SIZE, pillow_filter)
    elif importlib.util.find_spec("cvcuda"):
        implementations["CV-CUDA"] = make_cvcuda(images, method)
    return implementations


def to_floats(result: Any) -> Any:
    tensor = functional.pil_to_tensor(result).permute(1, 2, 0) if isinstance(result, Image.Image) else result
    return torch.from_dlpack(tensor).float()


def main() -> None:
    width, height = map(int, sys.argv[1:] or (1920, 1080))
    has_cuda = torch.cuda.is_available()
    if has_cuda:
        torch.cuda.set_stream(torch.cuda.Stream())
    device = ferry.Device.from_cuda() if has_cuda else ferry.Device()
    # Together they exceed the caches.
    images = [
        torch.randint(256, (height, width, 3), dtype=torch.uint8, device="cuda" if has_cuda else "cpu")
        for _ in range(2 + 2**26 // (width * height))
    ]
    for method in METHODS:
        implementations = make_implementations(device, images, method)
        expected = to_floats(implementations["torchvision"](0))
        for name, run in implementations.items():
            torch.testing.assert_close(to_floats(run(0)), expected, rtol=0, atol=2, msg=name)
        title = f"{device.name}, {width}x{height}, {method}"
        if has_cuda:
            print_times(title, implementations, len(images), 100, torch.cuda.synchronize)
        else:
            print_times(title, implementations, len(images), len(images))


if __name__ == "__main__":
    main()
