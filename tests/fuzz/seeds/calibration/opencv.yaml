%YAML:1.0
---
image_Width: 640
image_Height: 480
Camera_Matrix: !!opencv-matrix
   rows: 3
   cols: 3
   dt: d
   data: [ 5.0e+002, 0., 320., 0.,
       510., 240., 0., 0., 1. ]
fisheye_model: 0
distCoeffs: !!opencv-matrix {rows: 4, cols: 1, dt: d, data: [-0.25, +0.125, 0., 0.]}
