#include "display/shared_library.hpp"

#include <format>

#include <dlfcn.h>

#include <ferry/error.hpp>

namespace ferry::apps {

void* load_symbol(const char* file, const char* symbol) {
    void* const library = dlopen(file, RTLD_NOW);
    void* const address = library != nullptr ? dlsym(library, symbol) : nullptr;
    if (address == nullptr) {
        throw error{std::format("display needs the library {}: {}", file, dlerror())};
    }
    return address;
}

}  // namespace ferry::apps
