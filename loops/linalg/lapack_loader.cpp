// In place of lapack_blas.cpp: LAPACK is a library that the user names, with a BLAS of its own.

#include "helpers/lasting.h"
#include "loops/linalg/lapack.h"
#include "platform/libraries.h"

namespace opnum {
namespace {

void* loadLapack() {
  const std::string path = trustedVariable("OPNUM_LAPACK_LIBRARY");
  if (path.empty())
    fail(OPNUM_UNSUPPORTED,
         "this build of opnum has no LAPACK; set OPNUM_LAPACK_LIBRARY to the path of one with "
         "32-bit integers, such as OpenBLAS's DLL");
  return withSubject([] { return "LAPACK cannot be loaded"; },
                     [&] { return loadLibrary(path, OPNUM_UNSUPPORTED); });
}

}  // namespace

FortranFunction prepareLapack(const Backend& /*backend*/, LapackRoutine routine) {
  void* function = findFunction(lastingObject([] { return loadLapack(); }), routine);
  if (function == nullptr) fail(OPNUM_UNSUPPORTED, "OPNUM_LAPACK_LIBRARY has no ", routine);
  return reinterpret_cast<FortranFunction>(function);
}

}  // namespace opnum
