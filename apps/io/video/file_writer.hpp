#pragma once

#include "io/video/module.hpp"

namespace ferry::video {

/// Opens the encoder and the file, and writes the header.
[[nodiscard]] std::unique_ptr<writer> open_file_writer(const writer_settings& settings);

}  // namespace ferry::video
