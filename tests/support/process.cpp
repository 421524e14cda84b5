#include "support/process.hpp"

#include <cstdlib>
#include <fstream>

#include <boost/test/unit_test.hpp>
#include <dlfcn.h>
#include <unistd.h>

#include "common/process.hpp"

namespace ferry::test {
namespace {

const char* const fresh_process_marker = "FERRY_TEST_FRESH_PROCESS";

}  // namespace

bool is_fresh_process() {
    return std::getenv(fresh_process_marker) != nullptr;
}

bool rerun_in_fresh_process(const std::vector<std::string>& variables) {
    if (is_fresh_process()) {
        return false;
    }
    std::vector<std::string> environment = variables;
    environment.push_back(std::string{fresh_process_marker} + "=1");
    const apps::process_result result = apps::run_unchecked_process(
        {apps::get_executable_path(),
         "--run_test=" + boost::unit_test::framework::current_test_case().full_name(),
         "--report_level=no"},
        environment);
    BOOST_TEST(result.exit_status == 0, result.output << result.errors);
    return true;
}

long get_resident_bytes() {
    if (void* const get_allocated_bytes =
            dlsym(RTLD_DEFAULT, "__sanitizer_get_current_allocated_bytes")) {
        return reinterpret_cast<long (*)()>(get_allocated_bytes)();
    }
    long total_page_count = 0;
    long resident_page_count = 0;
    std::ifstream{"/proc/self/statm"} >> total_page_count >> resident_page_count;
    return resident_page_count * sysconf(_SC_PAGESIZE);
}

}  // namespace ferry::test
