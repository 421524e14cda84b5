cam0:
  camera_model: ds
  intrinsics: [-0.2, 0.6, 500, 510, 320, 240]
  distortion_model: none
  resolution: [640, 480]
  T_cam_imu: [[0, -1, 0, 1], [1, 0, 0, 2], [0, 0, 1, 3], [0, 0, 0, 1]]
