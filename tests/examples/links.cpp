// Checks that every relative link in the manual points to an existing file and heading.

#include <cctype>
#include <filesystem>
#include <format>
#include <regex>
#include <set>
#include <sstream>

#include <boost/test/unit_test.hpp>

#include "examples/markdown.hpp"

namespace ferry::test {
namespace {

/// Returns the anchors that GitHub generates for the headings of `page`.
std::set<std::string> get_anchors(const markdown_page& page) {
    static const std::regex heading_pattern{"#+ +(.*)"};
    std::set<std::string> anchors;
    for (const numbered_line& line : page.prose) {
        std::smatch heading;
        if (!std::regex_match(line.text, heading, heading_pattern)) {
            continue;
        }
        std::string slug;
        for (const unsigned char character : heading.str(1)) {
            if (std::isalnum(character) != 0 || character == '_' || character == '-') {
                slug += static_cast<char>(std::tolower(character));
            } else if (character == ' ') {
                slug += '-';
            }
        }
        std::string anchor = slug;
        for (int suffix = 1; !anchors.insert(anchor).second; ++suffix) {
            anchor = std::format("{}-{}", slug, suffix);
        }
    }
    return anchors;
}

/// Returns "LINE: TARGET" for each unresolved link of `page`, whose path is `page_path`.
std::vector<std::string> find_broken_links(const std::filesystem::path& page_path,
                                           const markdown_page& page) {
    // The first alternative skips inline code.
    static const std::regex link_pattern{R"(`[^`]*`|\]\((([^)#]*)(?:#([^)]*))?)\))"};
    std::vector<std::string> broken_links;
    for (const numbered_line& line : page.prose) {
        for (std::sregex_iterator link{line.text.begin(), line.text.end(), link_pattern};
             link != std::sregex_iterator{}; ++link) {
            const std::string file = link->str(2);
            if (!(*link)[1].matched || file.contains("://")) {
                continue;
            }
            const std::filesystem::path target = page_path.parent_path() / file;
            bool is_resolved = exists(FERRY_ROOT / target);
            if (is_resolved && (*link)[3].matched) {
                is_resolved =
                    get_anchors(file.empty() ? page : read_page(target)).contains(link->str(3));
            }
            if (!is_resolved) {
                broken_links.push_back(std::format("{}: {}", line.number, link->str(1)));
            }
        }
    }
    return broken_links;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(links)

BOOST_AUTO_TEST_CASE(relative_links_and_anchors_resolve) {
    const std::vector<std::string> paths = list_pages();
    BOOST_TEST(paths.size() > 20);
    for (const std::string& path : paths) {
        for (const std::string& link : find_broken_links(path, read_page(path))) {
            BOOST_ERROR(path << ':' << link << " does not resolve");
        }
    }
}

BOOST_AUTO_TEST_CASE(link_check_reports_missing_files_and_anchors) {
    const markdown_page page =
        parse_markdown(std::istringstream{"# A `cv::Mat`, twice\n"
                                          "# A `cv::Mat`, twice\n"
                                          "[`a`](#a-cvmat-twice-1) [b](../README.md#ferry)\n"
                                          "[c](#absent) [d](absent.md) `[e](code)`\n"
                                          "[f](../README.md#absent)\n"
                                          "```\n[g](code)\n```\n"});
    const std::vector<std::string> expected{"4: #absent", "4: absent.md", "5: ../README.md#absent"};
    BOOST_TEST(find_broken_links("docs/sample.md", page) == expected,
               boost::test_tools::per_element());
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
