# made up
sensor_type: camera
resolution: [640, 480]
camera_model: pinhole
intrinsics: [500, 510, 320, 240] # four numbers
distortion_model: radial-tangential
distortion_coefficients: [-0.25, 0.125, 0, 0]
T_BS: {rows: 4, cols: 4, data: [0, -1, 0, 1, 1, 0, 0, 2, 0, 0, 1, 3, 0, 0, 0, 1]}
