#include "common/process.hpp"

#include <algorithm>

#include <boost/algorithm/string/trim.hpp>
#include <glib.h>
#include <sys/wait.h>

#include <ferry/error.hpp>

namespace ferry::apps {

process_result run_unchecked_process(const std::vector<std::string>& command,
                                     const std::vector<std::string>& environment) {
    std::vector<char*> arguments(command.size() + 1);
    std::ranges::transform(command, arguments.begin(), [](const std::string& argument) {
        return const_cast<char*>(argument.c_str());
    });
    g_auto(GStrv) variables = g_get_environ();
    for (const std::string& assignment : environment) {
        const std::size_t separator = assignment.find('=');
        variables = g_environ_setenv(variables, assignment.substr(0, separator).c_str(),
                                     assignment.substr(separator + 1).c_str(), TRUE);
    }
    g_autofree char* output = nullptr;
    g_autofree char* errors = nullptr;
    g_autoptr(GError) failure = nullptr;
    int wait_status = 0;
    // With descriptors left open GLib calls posix_spawn(). Otherwise it calls fork(), whose cost
    // grows with this process's memory and would distort the benchmarks of command lines.
    const auto flags =
        static_cast<GSpawnFlags>(G_SPAWN_SEARCH_PATH | G_SPAWN_LEAVE_DESCRIPTORS_OPEN);
    if (g_spawn_sync(nullptr, arguments.data(), variables, flags, nullptr, nullptr, &output,
                     &errors, &wait_status, &failure) == FALSE) {
        throw error{"cannot run " + command.front() + ": " + failure->message};
    }
    return {WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : -1, output, errors};
}

std::string run_process(const std::vector<std::string>& command,
                        const std::vector<std::string>& environment) {
    process_result result = run_unchecked_process(command, environment);
    if (result.exit_status != 0) {
        boost::trim(result.errors);
        throw error{command.front() +
                    " failed: " + result.errors.substr(result.errors.rfind('\n') + 1)};
    }
    return std::move(result.output);
}

std::filesystem::path get_executable_path() {
    return std::filesystem::read_symlink("/proc/self/exe");
}

}  // namespace ferry::apps
