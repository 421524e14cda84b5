// Runs the shell commands of the manual. Each page gets a temporary directory with the files of
// make_inputs.sh, and calls ferry's programs through program_wrapper.sh.

#include <filesystem>
#include <format>
#include <iostream>
#include <regex>
#include <sstream>

#include <boost/algorithm/string/trim.hpp>
#include <boost/test/unit_test.hpp>

#include "common/process.hpp"
#include "common/temporary_directory.hpp"
#include "examples/markdown.hpp"

namespace ferry::test {
namespace {

namespace fs = std::filesystem;

struct command_rule {
    std::regex pattern;
    std::string skip_reason;  ///< Empty if a matching command is run.
};

bool is_installed(const std::string& program) {
    return apps::run_unchecked_process({"sh", "-c", "command -v " + program}).exit_status == 0;
}

/// The first rule that matches a command applies. A command without a rule fails the test, so that
/// nothing is skipped silently and no unknown program is run. docs/testing.md lists these rules.
std::vector<command_rule> make_rules() {
    // This matches the start of a command, with any environment variables before the program.
    const std::string start = R"(^(\w+=\S* +)*)";
    std::vector<command_rule> rules{
        {std::regex{start + R"((sudo|apt|cmake|cpack|c\+\+|doxygen|ninja|pip|\./run build)\s)"},
         "it builds or installs"},
        {std::regex{start + R"((\./run (test|demo)|ctest|\.ci/|build/\S*(test|fuzz)-))"},
         "it builds and runs tests or the demo"},
        {std::regex{R"(^python3 |cuda-consumer|--cuda)"}, "it needs PyTorch or CUDA"},
        {std::regex{R"(ferry-run .*--show|--fly|--display)"}, "it needs OpenGL"},
        {std::regex{R"(^convert )"}, "it redraws a committed image"},
        {std::regex{R"(://|/dev/video|parallel .*-S )"}, "it needs a camera or another host"},
    };
    for (const std::string program : {"jq", "parallel"}) {
        if (!is_installed(program)) {
            rules.push_back({std::regex{"\\b" + program + " "}, program + " is not installed"});
        }
    }
    if constexpr (FERRY_HAS_VIDEO == 0) {
        rules.push_back({std::regex{R"(ferry-run .*\.(mp4|mkv|mov|webm)\b|ferry-bench .*video)"},
                         "FERRY_VIDEO is off"});
    }
    rules.push_back({std::regex{start + R"((build/bin/)?(ferry|example)-\w+\s)"}, ""});
    rules.push_back({std::regex{R"(^(ffmpeg|ffprobe|find|jq|mkdir|export)\s|^\w+=\S*\n$)"}, ""});
    return rules;
}

const command_rule* find_rule(const std::string& command) {
    static const std::vector<command_rule> rules = make_rules();
    for (const command_rule& rule : rules) {
        if (std::regex_search(command, rule.pattern)) {
            return &rule;
        }
    }
    return nullptr;
}

struct shell_command {
    int line_number = 0;
    std::string text;               ///< With its continuation lines, each ending in a newline.
    std::string expected_output{};  ///< In a `console` block, the lines after the command.
};

/// In a `console` block, each command starts with "$ " and is followed by its output.
std::vector<shell_command> split_commands(const code_block& block) {
    static const std::regex continuation_pattern{R"((\\|\||&&)$)"};
    const std::string prompt = block.language == "console" ? "$ " : "";
    std::vector<shell_command> commands;
    bool is_continued = false;
    for (const auto& [number, text] : block.lines) {
        if (is_continued) {
            commands.back().text += text + '\n';
        } else if (!text.starts_with(prompt) && !commands.empty()) {
            commands.back().expected_output += text + '\n';
            continue;
        } else if (text.empty() || text.starts_with('#')) {
            continue;
        } else {
            commands.push_back({number, text.substr(prompt.size()) + '\n'});
        }
        is_continued = std::regex_search(text, continuation_pattern);
    }
    return commands;
}

/// Returns whether `command` is to be run. Otherwise prints the reason, or fails the test.
bool select_command(const std::string& page_path, const shell_command& command) {
    const std::string first_line = command.text.substr(0, command.text.find('\n'));
    const command_rule* const rule = find_rule(command.text);
    if (rule == nullptr) {
        BOOST_ERROR(std::format("{}:{}: make_rules() has no rule for: {}", page_path,
                                command.line_number, first_line));
        return false;
    }
    if (!rule->skip_reason.empty()) {
        std::cout << std::format("{}:{}: skipped because {}: {}\n", page_path, command.line_number,
                                 rule->skip_reason, first_line);
    }
    return rule->skip_reason.empty();
}

/// Runs `commands` in one shell in `directory`, up to the first failure.
apps::process_result run_commands(const fs::path& directory,
                                  const std::vector<shell_command>& commands) {
    std::string script =
        "set -euo pipefail\n"
        "trap 'echo \"the command at line $page_line failed\" >&2' ERR\n"
        "cd \"$1\"\n"
        "export PATH=\"$PWD/build/bin:$PATH\" PARALLEL_HOME=\"$PWD/build\"\n";
    for (const shell_command& command : commands) {
        script += std::format("page_line={}\n{}", command.line_number, command.text);
    }
    return apps::run_unchecked_process({"bash", "-c", script, "bash", directory},
                                       {"FERRY_PROGRAMS=" FERRY_PROGRAMS});
}

class input_fixture {
public:
    input_fixture() {
        const std::string script = FERRY_ROOT "/tests/examples/make_inputs.sh";
        apps::run_process({"bash", script, inputs_.path(), FERRY_ROOT, FERRY_PROGRAMS});
    }

    /// Runs the shell blocks of `page` in order, and returns the number of commands that it ran.
    [[nodiscard]] std::size_t check_page(const std::string& path, const markdown_page& page) const {
        static const std::regex language_pattern{"sh|bash|shell|console"};
        const apps::temporary_directory directory;
        fs::copy(inputs_.path(), directory.path(),
                 fs::copy_options::recursive | fs::copy_options::copy_symlinks);
        std::size_t command_count = 0;
        for (const code_block& block : page.blocks) {
            if (!std::regex_match(block.language, language_pattern)) {
                continue;
            }
            std::vector<shell_command> commands;
            std::string expected_output;
            for (const shell_command& command : split_commands(block)) {
                if (select_command(path, command)) {
                    commands.push_back(command);
                    expected_output += command.expected_output;
                }
            }
            command_count += commands.size();
            const apps::process_result result = run_commands(directory.path(), commands);
            BOOST_TEST(result.exit_status == 0, path << ": " << result.errors);
            if (block.language == "console") {
                BOOST_TEST_INFO(path << ':' << block.lines.at(0).number);
                BOOST_TEST(boost::trim_right_copy(result.output) ==
                           boost::trim_right_copy(expected_output));
            }
        }
        return command_count;
    }

private:
    apps::temporary_directory inputs_;
};

}  // namespace

BOOST_AUTO_TEST_SUITE(commands)

BOOST_FIXTURE_TEST_CASE(shell_blocks_of_all_pages_succeed, input_fixture) {
    std::size_t command_count = 0;
    for (const std::string& path : list_pages()) {
        command_count += check_page(path, read_page(path));
    }
    std::cout << command_count << " commands were run\n";
    BOOST_TEST(command_count > 30);
}

BOOST_AUTO_TEST_CASE(unknown_command_has_no_rule) {
    BOOST_TEST(find_rule("echo ferry-run photo.jpg\n") == nullptr);
    BOOST_TEST(find_rule("LANG=C echo\n") == nullptr);
}

BOOST_AUTO_TEST_CASE(failure_inside_pipeline_reports_page_line) {
    const markdown_page page =
        parse_markdown(std::istringstream{"```sh\n# comment\ntrue \\\n  1\nfalse |\n  cat\n```\n"});
    const apps::temporary_directory directory;
    const apps::process_result result =
        run_commands(directory.path(), split_commands(page.blocks.at(0)));
    BOOST_TEST(result.exit_status == 1);
    BOOST_TEST(result.errors == "the command at line 5 failed\n");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
