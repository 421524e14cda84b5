#pragma once

// The parts of the module.

#include <thread>

#include "casters.hpp"

namespace ferry::python {

namespace nb = nanobind;
using nb::literals::operator""_a;

/// Releases the GIL until its destruction.
class gil_release {
public:
    gil_release() : state_{PyEval_SaveThread()} {}
    gil_release(const gil_release&) = delete;
    gil_release& operator=(const gil_release&) = delete;

    ~gil_release() {
        try {
            PyEval_RestoreThread(state_);
        } catch (...) {
            // At exit, Python before 3.14 ends a daemon thread by unwinding it, which would abort
            // the process in a destructor. Later versions suspend the thread like this.
            for (;;) {
                std::this_thread::sleep_for(std::chrono::hours{1});
            }
        }
    }

private:
    PyThreadState* state_;
};

/// Releases the GIL during a call. Each call that may lock a plan needs it, since the thread that
/// holds the lock may be waiting for the GIL in a custom step.
using without_gil = nb::call_guard<gil_release>;

void bind_cameras(nb::module_& module);
void bind_images(nb::module_& module);
void bind_steps(nb::module_& module);
void bind_plans(nb::module_& module);
void bind_streams(nb::module_& module);

}  // namespace ferry::python
