// .ci/matrix links this into each program for the thread sanitizer, which cannot observe the
// synchronization inside OpenCV's thread pool. It runs cv::parallel_for_ on std::jthread instead.

#include <atomic>
#include <thread>
#include <vector>

#include <opencv2/core.hpp>
#include <opencv2/core/parallel/parallel_backend.hpp>

namespace {

thread_local int thread_index = 0;

class std_thread_backend : public cv::parallel::ParallelForAPI {
public:
    void parallel_for(int task_count, FN_parallel_for_body_cb_t body, void* data) override {
        std::atomic<int> next = 0;
        const auto run_tasks = [&](int index) {
            thread_index = index;
            for (int task = next++; task < task_count; task = next++) {
                body(task, task + 1, data);
            }
        };
        std::vector<std::jthread> workers;
        for (int index = 1; index < thread_count_; ++index) {
            workers.emplace_back(run_tasks, index);
        }
        run_tasks(0);
    }

    [[nodiscard]] int getThreadNum() const override { return thread_index; }
    [[nodiscard]] int getNumThreads() const override { return thread_count_; }
    int setNumThreads(int count) override { return thread_count_.exchange(count); }
    [[nodiscard]] const char* getName() const override { return "plain"; }

private:
    std::atomic<int> thread_count_ = 3;
};

[[gnu::constructor]] void install_backend() {
    cv::parallel::setParallelForBackend(std::make_shared<std_thread_backend>(), false);
}

}  // namespace
