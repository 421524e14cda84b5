#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include <boost/compute/program.hpp>

#include "runtime/device_state.hpp"

namespace ferry::detail {

/// The compiled OpenCL programs of one device. It is a service of `device_state`.
class program_cache {
public:
    /// At this number of entries, the next miss evicts all that no thread is building or waiting
    /// for. Kernels keep their own programs alive.
    static constexpr std::size_t capacity = 256;

    struct key {
        std::string source;
        std::string options;

        auto operator<=>(const key&) const = default;
    };

    explicit program_cache(device_state& /*device*/) {}

    /// Returns the cached program for `program_key`, or calls `build` and caches its result.
    ///
    /// `build` runs without the cache's lock, and blocks only the threads that request the same
    /// key. If it throws, nothing is cached, and the next request for that key builds again.
    [[nodiscard]] compute::program get_or_build(const key& program_key,
                                                const std::function<compute::program()>& build);

private:
    struct entry {
        std::mutex build_mutex;
        compute::program program;  ///< Null until a build has succeeded.
    };

    [[nodiscard]] std::shared_ptr<entry> find_or_insert_entry(const key& program_key);

    std::mutex mutex_;  // Guards `entries_`, but not the members of an entry.
    std::map<key, std::shared_ptr<entry>> entries_;
};

/// Returns the program for `source` and `options` from the cache of `device`, and compiles it on a
/// miss. A compilation error throws a `device_error` whose message contains the build log.
[[nodiscard]] compute::program build_program(device_state& device, std::string_view source,
                                             const std::string& options);

}  // namespace ferry::detail
