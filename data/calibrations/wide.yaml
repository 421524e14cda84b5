# An invented wide-angle camera with visible barrel distortion.
image_width: 1280
image_height: 720
camera_name: wide
camera_matrix:
  rows: 3
  cols: 3
  data: [760.0, 0.0, 642.5, 0.0, 758.0, 356.5, 0.0, 0.0, 1.0]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [-0.29, 0.09, 0.0006, -0.0004, -0.008]
rectification_matrix:
  rows: 3
  cols: 3
  data: [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0]
projection_matrix:
  rows: 3
  cols: 4
  data: [600.0, 0.0, 642.5, 0.0, 0.0, 600.0, 356.5, 0.0, 0.0, 0.0, 1.0, 0.0]
