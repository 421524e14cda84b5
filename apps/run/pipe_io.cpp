#include "run/pipe_io.hpp"

#include <cerrno>
#include <format>

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "common/file_error.hpp"
#include "run/interrupt.hpp"

namespace ferry::apps {
namespace {

/// The default of 64 KiB costs a context switch for each 64 KiB. The call fails harmlessly for a
/// descriptor that is no pipe.
void enlarge_pipe_buffer(int descriptor) {
    constexpr int max_unprivileged_size = 1 << 20;
    ::fcntl(descriptor, F_SETPIPE_SZ, max_unprivileged_size);
}

/// Returns false on a stop request or an interrupt, which a blocking read would not notice.
bool wait_for_input(const std::stop_token& stop) {
    constexpr int timeout_ms = 100;
    pollfd input{.fd = STDIN_FILENO, .events = POLLIN, .revents = 0};
    while (!stop.stop_requested() && !is_interrupted()) {
        if (::poll(&input, 1, timeout_ms) > 0) {
            return true;
        }
    }
    return false;
}

bool read_standard_input(std::span<std::byte> bytes, const std::stop_token& stop) {
    for (std::size_t offset = 0; offset < bytes.size();) {
        if (!wait_for_input(stop)) {
            return false;
        }
        const ssize_t count = ::read(STDIN_FILENO, &bytes[offset], bytes.size() - offset);
        if (count > 0) {
            offset += count;
        } else if (count == 0 && offset == 0) {
            return false;
        } else if (count == 0) {
            throw file_error{"standard input", std::format("the last frame has {} of its {} bytes",
                                                           offset, bytes.size())};
        } else if (errno != EINTR && errno != EAGAIN) {
            throw file_error{"standard input", std::generic_category().message(errno)};
        }
    }
    return true;
}

void write_standard_output(std::span<const std::byte> bytes) {
    while (!bytes.empty()) {
        if (const ssize_t count = ::write(STDOUT_FILENO, bytes.data(), bytes.size()); count >= 0) {
            bytes = bytes.subspan(count);
        } else if (errno == EAGAIN) {
            pollfd output{.fd = STDOUT_FILENO, .events = POLLOUT, .revents = 0};
            ::poll(&output, 1, -1);
        } else if (errno != EINTR) {
            throw file_error{"standard output", std::generic_category().message(errno)};
        }
    }
}

class pipe_source : public frame_source {
public:
    explicit pipe_source(raw_layout raw) : raw_{std::move(raw)} {}

    std::optional<video::frame_header> read_header() override {
        return video::frame_header{
            {raw_.spec.format, raw_.spec.size, raw_.spec.format.get_bit_depth()}};
    }

    bool read_pixels(cv::Mat& image, const std::stop_token& stop) override {
        return raw_.read_frame(image, scratch_, [&](std::span<std::byte> bytes) {
            return read_standard_input(bytes, stop);
        });
    }

private:
    raw_layout raw_;
    std::vector<std::byte> scratch_;
};

class pipe_sink : public frame_sink {
public:
    explicit pipe_sink(plan_cache& plans) : plans_{plans} {}

    plan select_plan(const video::frame_header& header) override {
        const video::frame_description& input = header.description;
        io_adapter adapter{input.orientation};
        if (first_input_) {
            adapter = make_adapter(input.orientation, plans_.describe_result(input),
                                   plans_.describe_result(*first_input_));
        } else {
            first_input_ = input;
        }
        return plans_.get_plan({input.format, input.size}, adapter);
    }

    void write_frame(const cv::Mat& image, const image_spec& spec,
                     const video::frame_metadata* /*metadata*/) override {
        write_standard_output(raw_layout{spec}.pack_frame(image, scratch_));
    }

private:
    plan_cache& plans_;
    std::optional<video::frame_description> first_input_;
    std::vector<std::byte> scratch_;
};

}  // namespace

std::unique_ptr<frame_source> open_pipe_source(const raw_layout& raw) {
    enlarge_pipe_buffer(STDIN_FILENO);
    return std::make_unique<pipe_source>(raw);
}

std::unique_ptr<frame_sink> open_pipe_sink(plan_cache& plans) {
    if (::isatty(STDOUT_FILENO) != 0) {
        throw error{"cannot write raw frames to a terminal; redirect standard output"};
    }
    enlarge_pipe_buffer(STDOUT_FILENO);
    return std::make_unique<pipe_sink>(plans);
}

}  // namespace ferry::apps
