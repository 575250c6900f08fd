#pragma once

#include "ops/backend/device_plugin.h"

namespace opnum {

// Loads that kind's library the first time, and throws an Error that says why if it cannot.
const DevicePlugin& pluginOf(const DeviceKind& kind);

// Of the libraries that have been loaded.
void freeCachedDeviceMemory();

}  // namespace opnum
