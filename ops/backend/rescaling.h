#pragma once

#include "ops/backend/backend.h"

namespace opnum {

// A stateless float is its standard value * scale + shift. Both, and each step, are rounded to z's
// dtype, as TensorFlow does it.
struct Rescaling {
  explicit Rescaling(const RandomTask& task)
      : scale(task.parameters.values[1].castTo(task.z.dtype)),
        shift(task.parameters.values[0].castTo(task.z.dtype)) {
    if (task.op.number == opnumStatelessUniform)
      scale = Value(scale.as<double>() - shift.as<double>()).castTo(task.z.dtype);
  }

  static bool isNeededBy(const RandomTask& task) {
    if (task.op.family != Family::STATELESS || kindOf(task.z.dtype) != Kind::kFloat) return false;
    const Rescaling rescaling(task);
    return rescaling.scale.as<double>() != 1 || rescaling.shift.as<double>() != 0;
  }

  Value scale;
  Value shift;
};

}  // namespace opnum
