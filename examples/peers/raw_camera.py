"""Times 12-bit Bayer to sRGB on the host: ferry with Malvar, and OpenCV 5 with bilinear demosaicing.

Usage: python3 raw_camera.py [WIDTH HEIGHT]

ferry reads packed samples. OpenCV cannot, so it receives 16-bit words.
"""

import sys
from typing import Any

import cv2
import ferry
import numpy as np
from timing import Implementation, print_times

BLACK, WHITE = 256, 4095
GAINS = (1.9, 1.0, 1.5)
MATRIX = np.eye(3) * 1.3 - 0.1


def pack_csi2(codes: Any) -> Any:
    even, odd = codes[:, ::2], codes[:, 1::2]
    return (
        np.dstack([even >> 4, odd >> 4, even & 15 | (odd & 15) << 4]).astype(np.uint8).reshape(len(codes), -1)
    )


def make_opencv(mosaics: list[Any]) -> Implementation:
    """The black level and the white balance are folded into the matrix, and each image is allocated once."""
    matrix = MATRIX * GAINS * 65535 / (WHITE - BLACK)
    affine = np.column_stack([matrix, -BLACK * matrix.sum(axis=1)])
    linear = np.linspace(0, 1, 65536)
    curve = np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
    table = np.rint(255 * curve).astype(np.uint8)
    colors = np.empty((*mosaics[0].shape, 3), np.uint16)
    corrected, result = np.empty_like(colors), np.empty(colors.shape, np.uint8)

    def run(index: int) -> Any:
        cv2.cvtColor(mosaics[index], cv2.COLOR_BayerRGGB2RGB, colors)
        cv2.transform(colors, affine, corrected)
        return cv2.LUT(corrected, table, result)

    return run


def make_ferry(device: ferry.Device, mosaics: list[Any]) -> Implementation:
    steps = [
        ferry.black_level(BLACK),
        ferry.white_balance(GAINS),
        ferry.demosaic("malvar"),
        ferry.colour_matrix(MATRIX),
        ferry.linear_to_srgb(),
        ferry.convert("rgb8"),
    ]
    plan = ferry.Plan(device, steps, "bayer_rggb12_csi2p", mosaics[0].shape[::-1])
    sources = [pack_csi2(codes) for codes in mosaics]
    result = plan.run(sources[0])
    return lambda index: plan.run(sources[index], out=result)


def main() -> None:
    width, height = map(int, sys.argv[1:] or (1920, 1080))
    # The scene is smooth and unsaturated, so that both chains give nearly the same colors.
    scene = cv2.resize(np.random.default_rng(1).integers(400, 1900, (18, 32), np.uint16), (width, height))
    mosaics = [scene.copy() for _ in range(2 + 2**26 // scene.size)]
    device = ferry.Device()
    implementations = {
        "ferry": make_ferry(device, mosaics),
        f"OpenCV {cv2.__version__}": make_opencv(mosaics),
    }
    actual, expected = (run(0)[2:-2, 2:-2] for run in implementations.values())
    np.testing.assert_allclose(actual, expected, atol=8)
    print_times(f"{device.name}, {width}x{height}", implementations, len(mosaics), len(mosaics))


if __name__ == "__main__":
    main()
