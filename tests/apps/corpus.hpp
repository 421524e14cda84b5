#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

#include <boost/test/unit_test.hpp>

namespace ferry::test {

/// A precondition: FERRY_CORPUS names the directory of real files.
inline bool has_corpus(boost::unit_test::test_unit_id /*unused*/) {
    return std::getenv("FERRY_CORPUS") != nullptr;
}

[[nodiscard]] inline std::string get_corpus_path(const std::string& name) {
    return std::filesystem::path{std::getenv("FERRY_CORPUS")} / name;
}

}  // namespace ferry::test
