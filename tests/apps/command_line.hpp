#pragma once

#include <format>

#include <boost/test/unit_test.hpp>

#include "common/process.hpp"
#include "support/file_fixture.hpp"

namespace ferry::test {

/// A fixture that runs one of the programs.
class command_line : public file_fixture {
public:
    explicit command_line(std::filesystem::path executable) : executable_{std::move(executable)} {}

    /// Runs a script in the temporary directory, with the program's path in $program and its output
    /// in the files "out" and "err". Returns its exit status.
    [[nodiscard]] int run_shell(const std::string& script) const {
        const std::string command = std::format("cd '{}' && program='{}' && ({}) >out 2>err",
                                                path(), executable_.string(), script);
        return apps::run_unchecked_process({"sh", "-c", command}).exit_status;
    }

    [[nodiscard]] int run_for_status(const std::string& arguments) const {
        return run_shell("\"$program\" " + arguments);
    }

    /// Runs the program, and requires exit status 0.
    void require_success(const std::string& arguments) const {
        const int status = run_for_status(arguments);
        BOOST_TEST_REQUIRE(status == 0, arguments << ": " << read_file("err"));
    }

    [[nodiscard]] std::string run_for_output(const std::string& arguments) const {
        const int status = run_for_status("--seconds 0 " + arguments);
        BOOST_TEST_REQUIRE(status == 0, read_file("err"));
        return read_file("out");
    }

    void check_fails(const std::string& arguments, const std::string& cause, int status = 1) const {
        BOOST_TEST_INFO_SCOPE(arguments);
        BOOST_TEST(run_for_status(arguments) == status);
        const std::string message = read_file("err");
        BOOST_TEST(message.starts_with(executable_.filename().string() + ": "), message);
        BOOST_TEST(message.find(cause) != std::string::npos, message);
        BOOST_TEST(message.find('\n') == message.size() - 1, message);
        BOOST_TEST(read_file("out") == "");
    }

private:
    std::filesystem::path executable_;
};

}  // namespace ferry::test
