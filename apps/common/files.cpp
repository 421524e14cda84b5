#include "common/files.hpp"

#include <cerrno>
#include <format>
#include <fstream>
#include <random>

#include <unistd.h>

#include "common/file_error.hpp"

namespace ferry::apps {

namespace fs = std::filesystem;

fs::path resolve_symlinks(const fs::path& file) {
    std::error_code failure;
    fs::path resolved = fs::weakly_canonical(fs::absolute(file), failure);
    if (failure) {
        throw file_error{file, failure.message()};
    }
    return resolved;
}

std::uintmax_t get_readable_size(const fs::path& file) {
    std::error_code failure;
    const fs::file_status status = fs::status(file, failure);
    if (failure) {
        throw file_error{file, failure.message()};
    }
    if (!fs::is_regular_file(status)) {
        throw file_error{file, fs::is_directory(status) ? "is a directory" : "not a regular file"};
    }
    if (!std::ifstream{file}) {
        throw file_error{file, std::generic_category().message(errno)};
    }
    const std::uintmax_t size = fs::file_size(file);
    if (size == 0) {
        throw file_error{file, "the file is empty"};
    }
    return size;
}

void read_file_into(const fs::path& file, std::span<std::byte> bytes) {
    std::ifstream stream{file, std::ios::binary};
    if (!stream.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes))) {
        throw file_error{file, "reading failed"};
    }
}

void require_writable(const fs::path& file) {
    const fs::path target = resolve_symlinks(file);
    if (fs::exists(target) && !fs::is_regular_file(target)) {
        throw file_error{file, fs::is_directory(target) ? "is a directory" : "not a regular file"};
    }
    if (!fs::is_directory(target.parent_path())) {
        throw file_error{file, "its directory does not exist"};
    }
    if (::access(target.parent_path().c_str(), W_OK | X_OK) != 0 ||
        (fs::exists(target) && ::access(target.c_str(), W_OK) != 0)) {
        throw file_error{file, "cannot write: " + std::generic_category().message(errno)};
    }
}

atomic_file::atomic_file(const fs::path& file)
    : file_{file},
      path_{resolve_symlinks(file).parent_path() /
            std::format(".ferry-{}{}", std::random_device{}(), file.extension().string())} {}

atomic_file::~atomic_file() {
    std::error_code ignored;
    fs::remove(path_, ignored);
}

void atomic_file::commit() const {
    std::error_code failure;
    // A private file stays private, where the file system has permissions.
    if (const fs::file_status old_status = fs::status(file_, failure); fs::exists(old_status)) {
        fs::permissions(path_, old_status.permissions() & fs::perms::all, failure);
    }
    fs::rename(path_, resolve_symlinks(file_), failure);
    if (failure) {
        throw file_error{file_, "cannot write: " + failure.message()};
    }
}

void write_file_atomically(const fs::path& file, std::span<const std::byte> bytes) {
    const atomic_file output{file};
    std::ofstream stream{output.path(), std::ios::binary};
    stream.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
    stream.close();
    if (!stream) {
        throw file_error{file, "cannot write: " + std::generic_category().message(errno)};
    }
    output.commit();
}

}  // namespace ferry::apps
