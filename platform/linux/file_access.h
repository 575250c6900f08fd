// Who owns a file, and who may use it.
#pragma once

#include <sys/stat.h>

namespace opnum {

// Gives an open file the owner, group, mode and extended attributes (access lists are among them)
// of the one at `path`, whose facts those are. False if this process may not give it that owner.
bool copyAccess(const char* path, const struct stat& facts, int file);

}  // namespace opnum
