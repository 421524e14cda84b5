#include "run/progress_bar.hpp"

#include <cstdio>
#include <format>

#include <unistd.h>

namespace ferry::apps {

progress_bar::progress_bar(std::uint64_t total, std::string unit)
    : total_{total}, unit_{std::move(unit)}, is_terminal_{::isatty(STDERR_FILENO) != 0} {}

progress_bar::~progress_bar() {
    replace_bar("");
}

void progress_bar::advance() {
    constexpr std::chrono::milliseconds redraw_interval{100};
    constexpr std::uint64_t width = 30;
    const std::scoped_lock lock{mutex_};
    ++completed_count_;
    const clock::time_point now = clock::now();
    if (!is_terminal_ || now - last_draw_time_ < redraw_interval) {
        return;
    }
    last_draw_time_ = now;
    const std::string count =
        completed_count_ > total_
            ? std::to_string(completed_count_)
            : std::format("[{:<{}}] {}/{}", std::string(width * completed_count_ / total_, '#'),
                          width, completed_count_, total_);
    const std::chrono::duration<double> elapsed = now - start_time_;
    replace_bar(std::format("{} {}, {:.1f}/s", count, unit_, completed_count_ / elapsed.count()));
}

void progress_bar::print_line(const std::string& line) {
    const std::scoped_lock lock{mutex_};
    replace_bar(line);
}

void progress_bar::replace_bar(const std::string& text) const {
    ::dprintf(STDERR_FILENO, "%s%s", is_terminal_ ? "\r\x1B[K" : "", text.c_str());
}

}  // namespace ferry::apps
