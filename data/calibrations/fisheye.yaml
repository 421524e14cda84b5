# An invented fisheye camera that sees about 200 degrees from side to side.
image_width: 1024
image_height: 1024
camera_name: fisheye
camera_matrix:
  rows: 3
  cols: 3
  data: [300.0, 0.0, 512.5, 0.0, 300.0, 510.5, 0.0, 0.0, 1.0]
distortion_model: equidistant
distortion_coefficients:
  rows: 1
  cols: 4
  data: [-0.012, 0.002, -0.0002, 0.00001]
