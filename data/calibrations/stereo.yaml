# An invented stereo pair, 12 cm apart and turned by about one degree against each other.
cam0:
  camera_model: pinhole
  intrinsics: [520.0, 519.0, 401.5, 298.0]
  distortion_model: radtan
  distortion_coeffs: [-0.22, 0.06, 0.0004, -0.0003]
  resolution: [800, 600]
cam1:
  T_cn_cnm1:
  - [0.9998000200, 0.0, 0.0199980002, -0.12]
  - [0.0, 1.0, 0.0, 0.001]
  - [-0.0199980002, 0.0, 0.9998000200, 0.002]
  - [0.0, 0.0, 0.0, 1.0]
  camera_model: pinhole
  intrinsics: [523.0, 522.5, 396.0, 303.5]
  distortion_model: radtan
  distortion_coeffs: [-0.21, 0.055, -0.0002, 0.0005]
  resolution: [800, 600]
