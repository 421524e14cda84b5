"""Prints the ImageNet class of each frame of a video.

Usage: python3 classify_video.py VIDEO

It needs opencv-python-headless and timm, which downloads the weights on first use.
"""

import sys

import cv2
import ferry
import timm
import torch
from huggingface_hub import hf_hub_download
from timm.data import ImageNetInfo

MODEL = "resnet18.a1_in1k"


def main() -> None:
    has_cuda = torch.cuda.is_available()
    device = ferry.Device.from_cuda() if has_cuda else ferry.Device()
    tensor = torch.empty(1, 3, 224, 224, device="cuda" if has_cuda else "cpu")
    model = timm.create_model(MODEL, pretrained=True).to(tensor.device).eval()
    classes = ImageNetInfo()

    video = cv2.VideoCapture(sys.argv[1])
    has_frame, image = video.read()
    if not has_frame:
        sys.exit(f"cannot read a frame of {sys.argv[1]}")
    steps = ferry.read_preprocessor(hf_hub_download(f"timm/{MODEL}", "config.json"))
    preprocess = ferry.Plan(device, steps, "bgr8", (image.shape[1], image.shape[0]))
    while has_frame:
        preprocess.run(image, out=tensor)
        with torch.inference_mode():
            probability, index = model(tensor)[0].softmax(0).max(0)
        print(f"{probability:.2f} {classes.index_to_description(int(index))}")
        has_frame, image = video.read()


if __name__ == "__main__":
    main()
