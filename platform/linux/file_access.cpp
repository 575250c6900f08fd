#include "platform/linux/file_access.h"

#include <linux/limits.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cstring>
#include <vector>

namespace opnum {
namespace {

// Some are the system's to set, so a failure is no error.
void copyAttributes(const char* path, int file) {
  // The new file may have inherited this from its folder.
  fremovexattr(file, "system.posix_acl_access");
  if (listxattr(path, nullptr, 0) <= 0) return;
  std::vector<char> names(XATTR_LIST_MAX);
  std::vector<char> value(XATTR_SIZE_MAX);
  const ssize_t length = listxattr(path, names.data(), names.size());
  for (const char* name = names.data(); name - names.data() < length;
       name += std::strlen(name) + 1) {
    const ssize_t size = getxattr(path, name, value.data(), value.size());
    // Writing to a file takes its capabilities away.
    if (size >= 0 && std::strcmp(name, "security.capability") != 0)
      fsetxattr(file, name, value.data(), size, 0);
  }
}

}  // namespace

bool copyAccess(const char* path, const struct stat& facts, int file) {
  struct stat own{};
  const bool hasOwner =
      fstat(file, &own) == 0 && own.st_uid == facts.st_uid && own.st_gid == facts.st_gid;
  if (!hasOwner && fchown(file, facts.st_uid, facts.st_gid) != 0) return false;
  copyAttributes(path, file);
  fchmod(file, facts.st_mode & 0777);
  return true;
}

}  // namespace opnum
