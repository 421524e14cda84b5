#include "support/devices.hpp"

#include <utility>

#include "support/process.hpp"

namespace ferry::test {

bool is_simulator() {
    static const bool is_oclgrind = device{}.info().platform == "Oclgrind";
    return is_oclgrind;
}

boost::unit_test::precondition skip_on_simulator() {
    return boost::unit_test::precondition{[](boost::unit_test::test_unit_id /*test*/) {
        // The query calls OpenCL, so a fresh process relies on its parent having made it.
        return is_fresh_process() || !is_simulator();
    }};
}

void blocking_user_event::complete() noexcept {
    if (!std::exchange(is_completed_, true)) {
        clSetUserEventStatus(event_.get(), CL_COMPLETE);
    }
}

kernel make_add_kernel(const ferry::device& device) {
    return {device, R"(
        kernel void add(global const uchar* in, ulong in_offset, ulong in_pitch,
                        global uchar* out, ulong out_offset, ulong out_pitch, int amount) {
            const size_t x = get_global_id(0), y = get_global_id(1);
            out[out_offset + y * out_pitch + x] = in[in_offset + y * in_pitch + x] + amount;
        })",
            "add"};
}

cv::Mat add_modulo_256(const cv::Mat& image, int amount) {
    cv::Mat_<uchar> sum = image.clone();
    for (uchar& value : sum) {
        value = static_cast<uchar>(value + amount);
    }
    return sum;
}

}  // namespace ferry::test
