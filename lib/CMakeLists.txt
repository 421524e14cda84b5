add_library(ferry
    src/camera/camera.cpp
    src/camera/lens_parameters.cpp
    src/camera/pose.cpp
    src/camera/rig.cpp
    src/camera/view.cpp
    src/codegen/compile_errors.cpp
    src/codegen/conditional_directives.cpp
    src/codegen/entry_emitter.cpp
    src/codegen/generator.cpp
    src/codegen/kernel_builder.cpp
    src/codegen/linker.cpp
    src/codegen/loop_emitter.cpp
    src/codegen/node_emitter.cpp
    src/codegen/pixel_layout.cpp
    src/codegen/sink_emitter.cpp
    src/codegen/source_emitter.cpp
    src/codegen/stencil_emitter.cpp
    src/compiler/back_projection.cpp
    src/compiler/bounds_inference.cpp
    src/compiler/compiled_graph.cpp
    src/compiler/cost_model.cpp
    src/compiler/fused_kernel.cpp
    src/compiler/fusion.cpp
    src/compiler/precision.cpp
    src/compiler/schedule.cpp
    src/compiler/traversal.cpp
    src/compiler/type_inference.cpp
    src/execution/banded_run.cpp
    src/execution/batch_layout.cpp
    src/execution/crop_specializer.cpp
    src/execution/executor.cpp
    src/execution/graph_cache.cpp
    src/execution/host_images.cpp
    src/execution/kernel_launcher.cpp
    src/execution/kernel_memory.cpp
    src/execution/pass_description.cpp
    src/execution/plan.cpp
    src/execution/plan_state.cpp
    src/execution/schedule_tuner.cpp
    src/execution/stream/in_flight_frame.cpp
    src/execution/stream/stream.cpp
    src/execution/uniform_packing.cpp
    src/graph/alpha_weighting.cpp
    src/graph/chain_builder.cpp
    src/graph/graph.cpp
    src/graph/graph_assembler.cpp
    src/graph/identifiers.cpp
    src/graph/lowering.cpp
    src/graph/node.cpp
    src/graph/raw_decoding.cpp
    src/graph/validation.cpp
    src/graph/warp_analysis.cpp
    src/graph/warp_composition.cpp
    src/graph/yuv_encoding.cpp
    src/graph/yuv_planes.cpp
    src/interop/algorithm_kernel.cpp
    src/interop/cuda/cuda_device.cpp
    src/interop/cuda/cuda_queue.cpp
    src/interop/cuda/cuda_storage.cpp
    src/interop/cuda/cuda_stream.cpp
    src/interop/cuda/driver.cpp
    src/interop/cuda/ptx.cpp
    src/interop/cuda/retention.cpp
    src/interop/cuda/shared_buffer.cpp
    src/interop/gl/cuda_texture.cpp
    src/interop/gl/gl_texture.cpp
    src/interop/iterators.cpp
    src/interop/opencv_context.cpp
    src/interop/tensor/run_tensors.cpp
    src/interop/tensor/strided_images.cpp
    src/interop/tensor/tensor.cpp
    src/interop/umat.cpp
    src/launch/constants.cpp
    src/launch/kernel.cpp
    src/launch/kernel_signature.cpp
    src/launch/submit.cpp
    src/launch/work_group_selector.cpp
    src/memory/access_scope.cpp
    src/memory/async_write_buffer.cpp
    src/memory/completion.cpp
    src/memory/foreign_queue.cpp
    src/memory/format.cpp
    src/memory/format_names.cpp
    src/memory/frame.cpp
    src/memory/frame_pool.cpp
    src/memory/host_block.cpp
    src/memory/host_memory.cpp
    src/memory/host_pool.cpp
    src/memory/mapping.cpp
    src/memory/mat_utilities.cpp
    src/memory/memory_usage.cpp
    src/memory/overlap.cpp
    src/memory/staging_pool.cpp
    src/memory/storage.cpp
    src/operations/channel_layout.cpp
    src/operations/color/color_spaces.cpp
    src/operations/color/convert.cpp
    src/operations/color/intensity.cpp
    src/operations/custom_steps.cpp
    src/operations/depth/depth_camera.cpp
    src/operations/depth/depth_range.cpp
    src/operations/depth/depth_steps.cpp
    src/operations/depth/point_list.cpp
    src/operations/filters.cpp
    src/operations/float_parameters.cpp
    src/operations/geometry/lens_warps.cpp
    src/operations/geometry/matrix_warps.cpp
    src/operations/geometry/remap.cpp
    src/operations/merges.cpp
    src/operations/model_input/preprocessor.cpp
    src/operations/model_input/transformers_config.cpp
    src/operations/points/device_camera.cpp
    src/operations/points/point_frames.cpp
    src/operations/points/ray_steps.cpp
    src/operations/raw/corrections.cpp
    src/operations/raw/demosaic.cpp
    src/operations/statistics/histogram.cpp
    src/operations/statistics/statistics.cpp
    src/operations/stereo/disparity_to_depth.cpp
    src/operations/stereo/stereo_rectifier.cpp
    src/runtime/device.cpp
    src/runtime/device_selection.cpp
    src/runtime/device_state.cpp
    src/runtime/fail.cpp
    src/runtime/lane_count.cpp
    src/runtime/opencl.cpp
    src/runtime/pocl_cache.cpp
    src/runtime/program_cache.cpp
    src/runtime/timeline.cpp
    src/runtime/timeline_recorder.cpp
    src/runtime/version.cpp
    src/transfer/aligned_copy_kernel.cpp
    src/transfer/async_transfer.cpp
    src/transfer/blocking_transfer.cpp
    src/transfer/borrow.cpp
    src/transfer/buffer_commands.cpp
    src/transfer/copy.cpp
    src/transfer/copy_region.cpp
    src/transfer/host_copy.cpp
    src/transfer/image2d_copy.cpp
    src/transfer/mat_binding.cpp
    src/transfer/method_selector.cpp
    src/transfer/route_names.cpp
    src/transfer/staging_copy.cpp
    src/transfer/transfer_methods.cpp
    src/transfer/transfer_pipeline.cpp
    src/transfer/transfer_request.cpp
    src/transfer/zero_copy_registry.cpp
)
add_library(ferry::ferry ALIAS ferry)
# Before 1.0, each minor version may break the interface.
set_target_properties(ferry PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
# So that the static library links into plugins too, such as ROS components.
if(NOT DEFINED CMAKE_POSITION_INDEPENDENT_CODE)
    set_target_properties(ferry PROPERTIES POSITION_INDEPENDENT_CODE ON)
endif()
target_compile_options(ferry PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>)

add_subdirectory(src/calibration)

ferry_embed(ferry
    src/camera/lens.cl
    src/codegen/cl/aligned_rows.cl
    src/codegen/cl/antialias.cl
    src/codegen/cl/border.cl
    src/codegen/cl/byte_windows.cl
    src/codegen/cl/color_spaces.cl
    src/codegen/cl/columns.cl
    src/codegen/cl/filtered_bytes.cl
    src/codegen/cl/filtered_tiles.cl
    src/codegen/cl/gather.cl
    src/codegen/cl/gathered_stencil.cl
    src/codegen/cl/halving.cl
    src/codegen/cl/image.cl
    src/codegen/cl/integer_pixel.cl
    src/codegen/cl/integer_resize.cl
    src/codegen/cl/interior_strip.cl
    src/codegen/cl/intrinsics.cl
    src/codegen/cl/load_store.cl
    src/codegen/cl/load_store_cpu.cl
    src/codegen/cl/load_store_gpu.cl
    src/codegen/cl/math.cl
    src/codegen/cl/packed_source.cl
    src/codegen/cl/pairs.cl
    src/codegen/cl/pixel.cl
    src/codegen/cl/quads.cl
    src/codegen/cl/reduction.cl
    src/codegen/cl/register_window.cl
    src/codegen/cl/rigid_transform.cl
    src/codegen/cl/sampling.cl
    src/codegen/cl/separable.cl
    src/codegen/cl/simd.cl
    src/codegen/cl/source.cl
    src/codegen/cl/stencil_buffer.cl
    src/codegen/cl/tile.cl
    src/codegen/cl/weights.cl
    src/codegen/cl/work_group.cl
    src/codegen/cl/yuv_target.cl
    src/operations/depth/compaction.cl
    src/operations/depth/depth_rays.cl
    src/operations/depth/registration.cl
    src/operations/depth/store_points.cl
    src/operations/points/user_lens.cl
    src/operations/statistics/histogram.cl
    src/operations/statistics/statistics.cl
    src/transfer/aligned_copy_kernel.cl
    src/transfer/repack_channels.cl
)

target_include_directories(ferry PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                 PRIVATE src)
target_compile_features(ferry PUBLIC cxx_std_20)
# Boost.Compute's caches are unlocked globals without both thread macros, and a program must not mix
# settings, so users inherit them.
target_compile_definitions(ferry
    PUBLIC CL_TARGET_OPENCL_VERSION=120 BOOST_COMPUTE_THREAD_SAFE BOOST_COMPUTE_HAVE_THREAD_LOCAL
    PRIVATE FERRY_VERSION="${PROJECT_VERSION}")
target_link_libraries(ferry PUBLIC Boost::headers OpenCL::OpenCL opencv_core
                            PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_precompile_headers(ferry PRIVATE
    <boost/compute/command_queue.hpp> <opencv2/core.hpp> <filesystem> <format> <future> <map> <ranges>)
ferry_enable_warnings(ferry)
