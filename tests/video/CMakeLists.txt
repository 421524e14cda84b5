# The ffmpeg and ffprobe programs make the inputs and are the reference.
ferry_add_test(test-video
    failures.cpp
    pixels.cpp
    streams.cpp
)
target_compile_definitions(test-video PRIVATE FERRY_RUN="$<TARGET_FILE:ferry-run>")
add_dependencies(test-video ferry-run)
