#!/usr/bin/env bash
# Usage: make_inputs.sh OUTPUT_DIRECTORY REPOSITORY_ROOT PROGRAM_DIRECTORY
#
# Generates the files that the manual's shell commands read. Add a file here when a page needs one.
set -euo pipefail
cd "$1"
root=$2

cp -r "$root/data" .
mkdir -p build/bin photos
for program in "$3"/{ferry,example}-*; do
    ln -s "$root/tests/examples/program_wrapper.sh" "build/bin/${program##*/}"
done

# Each line of options ends in one output file. The sizes match the calibrations that the pages use.
ffmpeg -nostdin -v error -f lavfi -i testsrc2=s=320x240:r=25:d=0.08 -f lavfi -i sine=d=0.08 \
    -frames:v 1 -s 640x480 photo.jpg \
    -frames:v 1 -s 640x480 right.png \
    -frames:v 1 -s 640x480 -pix_fmt gray16be depth.png \
    -frames:v 1 -s 1280x720 street.png \
    -frames:v 1 -s 800x600 stereo-left.png \
    -frames:v 1 -s 1024x1024 front.png \
    -frames:v 1 -s 1920x1080 -pix_fmt nv12 frame.yuv \
    -preset ultrafast drive.mp4 \
    -preset ultrafast -s 1280x720 street.mp4 \
    -preset ultrafast -s 1920x1080 in.mp4
for name in left01.jpg photos/{1,2}.jpg; do cp photo.jpg "$name"; done
for name in left-side.png rear.png right-side.png; do cp front.png "$name"; done
cp right.png other.png
cp stereo-left.png stereo-right.png

cp data/calibrations/stereo.yaml camchain.yaml
head -n 4 data/paths/figure-eight.txt >trajectory.txt

# These calibrations state no image size, so they apply to any input.
matrix='[500, 0, 320, 0, 500, 240, 0, 0, 1]'
distortion='[-0.2, 0.05, 0, 0, 0]'
printf 'camera_matrix: %s\ndistortion_coefficients: %s\n' "$matrix" "$distortion" |
    tee left.yml >lens.yml
printf 'M%s: %s\nD%s: %s\n' 1 "$matrix" 1 "$distortion" 2 "$matrix" 2 "$distortion" >intrinsics.yml
printf 'R: [1, 0, 0, 0, 1, 0, 0, 0, 1]\nT: [-0.1, 0, 0]\n' >extrinsics.yml

echo '{"width": 640, "height": 480, "intrinsic_matrix": [500, 0, 0, 0, 500, 0, 320, 240, 1]}' \
    >sensor.json
echo '{"image_processor_type": "CLIPImageProcessor"}' >preprocessor_config.json
head -c $((640 * 480 * 3 / 2)) frame.yuv >sensor.raw
