%YAML:1.0
Camera.type: "PinHole"
Camera1.fx: 50
Camera1.fy: 51
Camera1.cx: 32
Camera1.cy: 24
Camera2.fx: 50
Camera2.fy: 51
Camera2.cx: 32
Camera2.cy: 24
Camera.width:64
Camera.height: 48
Stereo.T_c1_c2: [1, 0, 0, 0.1, 0, 1, 0, 0, 0, 0, 1, 0]
Stereo.b: 0.1
RGBD.DepthMapFactor: 5000
