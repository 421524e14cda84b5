#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <string>

namespace ferry::apps {

/// A thread-safe progress bar on standard error. It is drawn only if that is a terminal.
class progress_bar {
public:
    /// `total` is 0 if unknown. `unit` is a plural, such as "files".
    progress_bar(std::uint64_t total, std::string unit);
    progress_bar(const progress_bar&) = delete;
    progress_bar& operator=(const progress_bar&) = delete;
    ~progress_bar();

    void advance();

    /// Prints `line` above the bar, even if standard error is not a terminal.
    void print_line(const std::string& line);

private:
    using clock = std::chrono::steady_clock;

    void replace_bar(const std::string& text) const;

    std::uint64_t total_;
    std::string unit_;
    bool is_terminal_;
    std::mutex mutex_;
    std::uint64_t completed_count_ = 0;
    clock::time_point start_time_ = clock::now();
    clock::time_point last_draw_time_;
};

}  // namespace ferry::apps
