#pragma once

#include <boost/compute/user_event.hpp>
#include <boost/test/unit_test.hpp>

#include <ferry/device.hpp>
#include <ferry/kernel.hpp>

namespace ferry::test {

/// Returns true if the default device is Oclgrind, which is slow and small, is not thread-safe, and
/// hangs when a queue is flushed behind a pending user event.
[[nodiscard]] bool is_simulator();

/// Decorates a test case that the simulator cannot run.
[[nodiscard]] boost::unit_test::precondition skip_on_simulator();

/// Returns `simulator_value` on the simulator, and `default_value` on any other device.
template <class T>
[[nodiscard]] T select_for_simulator(const T& default_value, const T& simulator_value) {
    return is_simulator() ? simulator_value : default_value;
}

/// A fixture that opens the default device anew, so that each case starts with empty pools.
struct device_fixture {
    device gpu;

    [[nodiscard]] compute::command_queue create_queue() const {
        return {gpu.context(), gpu.info().id};
    }
};

/// A user event that blocks commands until complete() or its destructor runs. Declare it after any
/// object that waits in its destructor, or a failing test would hang.
class blocking_user_event {
public:
    explicit blocking_user_event(const ferry::device& device) : event_{device.context()} {}
    blocking_user_event(const blocking_user_event&) = delete;
    blocking_user_event& operator=(const blocking_user_event&) = delete;
    ~blocking_user_event() { complete(); }

    [[nodiscard]] event_list events() const { return {event_}; }
    void complete() noexcept;

private:
    compute::user_event event_;
    bool is_completed_ = false;
};

/// Returns a kernel over mono8 frames: `add(grid, reads(in), writes(out), amount)`, modulo 256.
[[nodiscard]] kernel make_add_kernel(const ferry::device& device);

/// The reference for the kernel of make_add_kernel().
[[nodiscard]] cv::Mat add_modulo_256(const cv::Mat& image, int amount);

}  // namespace ferry::test
