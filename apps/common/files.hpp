#pragma once

#include <cstdint>
#include <filesystem>
#include <span>

// On failure these functions throw a file_error that names the cause.

namespace ferry::apps {

/// Returns the absolute path that a write to `file` changes, following symbolic links.
[[nodiscard]] std::filesystem::path resolve_symlinks(const std::filesystem::path& file);

/// Returns the size of `file`, which must be a readable, non-empty regular file.
[[nodiscard]] std::uintmax_t get_readable_size(const std::filesystem::path& file);

/// Fills `bytes` from the start of the file.
void read_file_into(const std::filesystem::path& file, std::span<std::byte> bytes);

/// Throws unless a regular file can be created or replaced at `file`.
void require_writable(const std::filesystem::path& file);

/// A temporary file in the directory of `file`, with the same extension. commit() renames it to
/// `file` and keeps the permissions of a file that it replaces. Otherwise the destructor removes
/// it.
class atomic_file {
public:
    explicit atomic_file(const std::filesystem::path& file);
    atomic_file(const atomic_file&) = delete;
    atomic_file& operator=(const atomic_file&) = delete;
    ~atomic_file();

    [[nodiscard]] const std::filesystem::path& path() const noexcept { return path_; }
    void commit() const;

private:
    std::filesystem::path file_;
    std::filesystem::path path_;
};

/// Writes `bytes` through an atomic_file, so that a failure leaves an existing `file` unchanged.
void write_file_atomically(const std::filesystem::path& file, std::span<const std::byte> bytes);

}  // namespace ferry::apps
