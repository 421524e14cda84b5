header: {frame_id: right}
height: 480
width: 640
distortion_model: plumb_bob
d: []
k: [500, 0, 320, 0, 510, 240, 0, 0, 1]
r: [0, -1, 0, 1, 0, 0, 0, 0, 1]
p: [4e-154, 0, 300, -4e154, 0, 400, 200, 0, 0, 0, 1, 0]
binning_x: 2
binning_y: 0
roi: {x_offset: 8, y_offset: 4, height: 100, width: 200}
---
