// Event ordering between ferry and the commands that a caller enqueues through submit().

#include <stdexcept>

#include <ferry/ferry.hpp>

#include "support/devices.hpp"
#include "support/images.hpp"

namespace ferry::test {

BOOST_FIXTURE_TEST_SUITE(submissions, device_fixture)

BOOST_AUTO_TEST_CASE(submit_orders_earlier_and_later_commands, *skip_on_simulator()) {
    const cv::Mat image = make_noise({64, 64}, CV_8UC1);
    const frame source = upload(gpu, make_constant_image(image.size(), 0));
    const frame target = upload(gpu, make_constant_image(image.size(), 0));
    compute::command_queue queue = create_queue();
    pending_transfer pending_upload;
    blocking_user_event blocker{gpu};
    pending_upload = upload_async(image, source, {.after = blocker.events()});
    const compute::event copied = submit(queue, {reads(source), writes(target)}, [&] {
        queue.enqueue_copy_buffer(source.buffer(), target.buffer(), source.offset(),
                                  target.offset(), image.total());
    });
    make_add_kernel(gpu)({image.size()}, reads(target), writes(source), 1);
    BOOST_TEST(copied.status() != CL_COMPLETE);
    blocker.complete();
    BOOST_TEST(check_bytes_equal(download(source), add_modulo_256(image, 1)));
    BOOST_TEST(check_bytes_equal(download(target), image));
}

BOOST_AUTO_TEST_CASE(frame_remains_usable_after_callback_throws) {
    const cv::Mat image = make_noise({8, 8}, CV_8UC1);
    const frame target = upload(gpu, image);
    compute::command_queue queue = create_queue();
    BOOST_CHECK_THROW(
        submit(queue, {updates(target)}, [] { throw std::logic_error{"callback failure"}; }),
        std::logic_error);
    BOOST_TEST(check_bytes_equal(download(target), image));
}

BOOST_AUTO_TEST_CASE(write_is_visible_on_another_queue) {
    const frame shared_frame{gpu, format::of(CV_32SC1), {64, 1}};
    compute::command_queue writer = create_queue();
    compute::command_queue reader = create_queue();
    int stale_count = 0;
    for (int value = 1, iteration_count = select_for_simulator(10'000, 50);
         value <= iteration_count; ++value) {
        submit(writer, {writes(shared_frame)}, [&] {
            writer.enqueue_fill_buffer(shared_frame.buffer(), &value, sizeof value,
                                       shared_frame.offset(), shared_frame.pitch());
        });
        int actual = 0;
        submit(reader, {reads(shared_frame)}, [&] {
            reader.enqueue_read_buffer_async(shared_frame.buffer(), shared_frame.offset(),
                                             sizeof actual, &actual);
        }).wait();
        stale_count += actual == value ? 0 : 1;
    }
    BOOST_TEST(stale_count == 0);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
