#pragma once

/// @file
/// The preprocessing that a pretrained model's configuration describes.

#include <filesystem>

#include <ferry/step.hpp>

namespace ferry {

/// Returns the pipeline from a gray or color image to a model's input: planar RGB floats.
///
/// `file` is a preprocessor_config.json of Hugging Face's transformers, or the config.json of a
/// timm model. A missing key has the default of the processor's type, and a file without a type is
/// ViT's. It throws an error that names the file and the key if it does not support a type, or a
/// key that may change pixels.
[[nodiscard]] pipeline read_preprocessor(const std::filesystem::path& file);

}  // namespace ferry
