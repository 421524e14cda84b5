<?xml version="1.0"?>
<opencv_storage>
<!-- made up -->
<cameraResolution>
  640 480</cameraResolution>
<distortion_model>plumb_bob</distortion_model>
<cameraMatrix type_id="opencv-matrix"><rows>3</rows><cols>3</cols>
  <data>500. 0. 320.
    0. 510. 240. 0. 0. 1.</data></cameraMatrix>
<dist_coeffs><_>-0.25</_><_>0.125</_><_>0</_><_>0</_></dist_coeffs>
</opencv_storage>
