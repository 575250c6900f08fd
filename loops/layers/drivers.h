#pragma once

#include <memory>

#include "ops/backend/layer_task.h"

namespace opnum {

std::unique_ptr<Routine> routineFor(const Attention& layer, const LayerTask& task);
std::unique_ptr<Routine> routineFor(const ChannelWindows& layer, const LayerTask& task);
std::unique_ptr<Routine> routineFor(const Winograd& layer, const LayerTask& task);
std::unique_ptr<Routine> routineFor(const ByteProduct& layer, const LayerTask& task);
std::unique_ptr<Routine> routineFor(const BlockProduct& layer, const LayerTask& task);
std::unique_ptr<Routine> routineFor(const Normalisation& layer, const LayerTask& task);

}  // namespace opnum
