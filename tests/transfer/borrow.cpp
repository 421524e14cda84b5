#include <memory>

#include <ferry/ferry.hpp>

#include "support/devices.hpp"
#include "support/images.hpp"

namespace ferry::test {

BOOST_FIXTURE_TEST_SUITE(mat_bindings, device_fixture)

namespace {

/// Returns true if mapping `bound_frame` yields the address of `image`.
bool is_mapped_at_mat_address(const frame& bound_frame, const cv::Mat& image) {
    return mapping{bound_frame, access::read}.mat().data == image.data;
}

}  // namespace

BOOST_AUTO_TEST_CASE(give_back_writes_pixels_and_preserves_padding) {
    const kernel add_kernel = make_add_kernel(gpu);
    for (const cv::Size size : {cv::Size{64, 64}, cv::Size{61, 9}}) {
        const cv::Mat image = make_noise(size, CV_8UC1);
        for (const placement memory_layout :
             {placement{}, placement{0, 64}, placement{0, 67}, placement{1, 2}}) {
            BOOST_TEST_INFO_SCOPE(size << ' ' << memory_layout.shift << '+'
                                       << memory_layout.padding);
            const guarded_mat host_image{image, memory_layout};
            borrowed binding{gpu, host_image.mat()};
            BOOST_TEST(binding.shared() ==
                       is_mapped_at_mat_address(binding.frame(), host_image.mat()));
            add_kernel({size}, reads(binding.frame()), writes(binding.frame()), 9);
            binding.give_back();
            BOOST_TEST(host_image.check_contents(add_modulo_256(image, 9)));
        }
    }
}

BOOST_AUTO_TEST_CASE(host_mat_binding_is_zero_copy_only_with_unified_memory, *skip_on_simulator()) {
    const borrowed binding{gpu, host_mat(gpu, {641, 3}, CV_8UC3), access::write};
    BOOST_TEST(binding.shared() == gpu.info().unified_memory);
}

BOOST_AUTO_TEST_CASE(destructor_ends_read_and_write_bindings) {
    const cv::Mat image = make_noise({64, 16}, CV_8UC1);
    const guarded_mat input{image, {}};
    const guarded_mat output{make_constant_image(image.size(), 0), {0, 64}};
    {
        const borrowed source{gpu, input.mat(), access::read};
        const borrowed target{gpu, output.mat(), access::write};
        make_add_kernel(gpu)({image.size()}, reads(source.frame()), writes(target.frame()), 1);
        FERRY_CHECK_ERROR("read", upload(image, source.frame()));
    }
    BOOST_TEST(input.check_contents(image));
    BOOST_TEST(output.check_contents(add_modulo_256(image, 1)));
}

BOOST_AUTO_TEST_CASE(moved_binding_keeps_mat_alive) {
    const cv::Mat stacked_planes = make_noise({64, 48}, CV_8UC1);
    cv::Mat host_image = host_mat(gpu);
    stacked_planes.copyTo(host_image);
    auto original = std::make_unique<borrowed>(gpu, host_image, format::nv12, access::read);
    host_image.release();
    const borrowed moved{std::move(*original)};
    original.reset();
    // This allocation would reuse the same pages if they had been freed.
    host_mat(gpu, stacked_planes.size(), CV_8UC1) = 0;
    BOOST_TEST(moved.frame().size() == cv::Size(64, 32));
    BOOST_TEST(check_bytes_equal(download(moved.frame()), stacked_planes));
}

BOOST_AUTO_TEST_CASE(frame_is_invalid_after_give_back) {
    cv::Mat image = host_mat(gpu, {16, 16}, CV_8UC1);
    image = 1;
    borrowed binding{gpu, image};
    const frame view = binding.frame().region({0, 0, 4, 4});
    binding.give_back();
    FERRY_CHECK_ERROR("binding was released", download(binding.frame()));
    FERRY_CHECK_ERROR("binding was released", mapping{view, access::read});
    image = 2;
    binding.give_back();
    BOOST_TEST(check_bytes_equal(image, make_constant_image(image.size(), 2)));
}

BOOST_AUTO_TEST_CASE(mapped_binding_ends_when_unmapped) {
    for (const placement memory_layout : {placement{}, placement{1, 2}}) {
        const guarded_mat host_image{make_constant_image({64, 4}, 1), memory_layout};
        cv::Mat mapped_image;
        {
            borrowed binding{gpu, host_image.mat()};
            mapped_image = mapping{binding.frame(), access::write}.mat();
            FERRY_CHECK_ERROR("mapped", binding.give_back());
        }
        mapped_image = 2;
        mapped_image.release();
        BOOST_TEST(host_image.check_contents(make_constant_image({64, 4}, 2)));
    }
}

BOOST_AUTO_TEST_CASE(unwritten_binding_leaves_mat_unchanged) {
    const cv::Mat image = make_constant_image({64, 4}, 7);
    // An overlapping binding prevents the second binding from being zero-copy.
    const borrowed overlapping_binding{gpu, image, access::read};
    static_cast<void>(upload(gpu, make_constant_image(image.size(), 9)));
    borrowed{gpu, image, access::write}.give_back();
    BOOST_TEST(check_bytes_equal(image, make_constant_image(image.size(), 7)));
}

BOOST_AUTO_TEST_CASE(borrowed_rejects_invalid_arguments) {
    FERRY_CHECK_ERROR("empty", borrowed{gpu, cv::Mat{}});
    FERRY_CHECK_ERROR("rgb8", borrowed{gpu, make_constant_image({4, 4}, 0), format::rgb8});
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
