// Loading other libraries. None is ever closed.
#pragma once

#include <string>
#include <string_view>

#include "opnum/types.h"

namespace opnum {

// Throws an Error with that status, in the loader's own words.
void* loadLibrary(const std::string& path, opnumStatus status);

// Null if it has none of that name.
void* findFunction(void* library, const char* name) noexcept;

// From "opnum_cuda", say: that library's path if it is beside this one, and else its file's name.
std::string findLibrary(std::string_view stem);

// An environment variable that chooses code. Empty if it is unset, or the program is privileged.
std::string trustedVariable(const std::string& name);

}  // namespace opnum
