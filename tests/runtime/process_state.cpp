// Errors that are caused by the state of the process: a fork, or an unwritable cache directory.

#include <sys/wait.h>
#include <unistd.h>

#include <ferry/ferry.hpp>

#include "support/devices.hpp"
#include "support/images.hpp"
#include "support/process.hpp"

namespace ferry::test {
namespace {

boost::test_tools::assertion_result uses_pocl(boost::unit_test::test_unit_id /*test*/) {
    return is_fresh_process() || device{}.info().platform == "Portable Computing Language";
}

}  // namespace

BOOST_AUTO_TEST_SUITE(process_state)

BOOST_AUTO_TEST_CASE(calls_throw_in_forked_child, *skip_on_simulator()) {
    const device gpu;
    const cv::Mat image = make_noise({16, 16}, CV_8UC1);
    const frame source = upload(gpu, image);
    const plan identity{gpu, {}, format::mono8, image.size()};
    stream frames{identity};
    frames.push(image);
    const std::vector<std::function<void()>> calls{
        [] { std::ignore = device{}; },
        [&] { gpu.finish(); },
        [&] { std::ignore = download(source); },
        [&] { std::ignore = upload(gpu, image); },
        [&] { identity.run(source, source); },
        [&] { identity.run(image, cv::Mat{image.size(), image.type()}); },
        [&] { std::ignore = mapping{source, access::read}; },
        [&] { frames.push(image); },
        [&] { std::ignore = frames.pop(); }};
    for (std::size_t index = 0; index < calls.size(); ++index) {
        const pid_t child = ::fork();
        if (child == 0) {
            ::alarm(60);  // A call that hangs fails the test.
            ::_exit(check_throws("fork", calls[index]) ? 0 : 1);
        }
        int status = -1;
        ::waitpid(child, &status, 0);
        BOOST_TEST(status == 0, "call " << index << " has status " << status);
    }
    BOOST_TEST(check_bytes_equal(frames.pop()->image, image));
}

BOOST_AUTO_TEST_CASE(unwritable_pocl_cache_error_names_directory,
                     *boost::unit_test::precondition(uses_pocl)) {
    if (!rerun_in_fresh_process({"POCL_CACHE_DIR=/dev/null/cache"})) {
        FERRY_CHECK_ERROR("kernel cache /dev/null/cache", device{"pocl"});
    }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
