#pragma once

namespace ferry::apps {

/// Returns the address of `symbol` in the shared library `file`, which stays loaded. Throws if
/// either is missing.
[[nodiscard]] void* load_symbol(const char* file, const char* symbol);

}  // namespace ferry::apps

/// Returns the function `name`, with the type that its header declares, from the library `file`.
#define FERRY_LOAD_FUNCTION(file, name) \
    reinterpret_cast<decltype(&(name))>(::ferry::apps::load_symbol(file, #name))
