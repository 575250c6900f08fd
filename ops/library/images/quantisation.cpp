// Rounds floats to the levels that integers of a few bits could hold, as in training for
// quantisation.

#include "ops/library/named_op.h"

namespace opnum {
namespace {

// The bounds broadcast to x, and all have one dtype.
Ref fakeQuantised(const NamedCall& call, const Term& x, const Term& min, const Term& max) {
  ProgramBuilder& program = call.program;
  const int64_t bits = call.attributes.integer("bits");
  if (bits < 2 || bits > 16)
    fail(OPNUM_INVALID_ARGUMENT, "bits is ", bits, ", but must be from 2 to 16");
  const double lowest = call.attributes.flag("narrow_range") ? 1 : 0;
  const double highest = (1 << bits) - 1;
  const Term scale = (max - min) / (highest - lowest);
  const Term divisor = scale.apply("equal", 0).where(1, scale);
  // The range moves so that 0 is one of the levels.
  const Term zeroLevel = (lowest - (min / divisor))
                             .apply("maximum", lowest)
                             .apply("minimum", highest)
                             .apply("round_away");
  const Term low = (lowest - zeroLevel) * scale;
  const Term high = (highest - zeroLevel) * scale;
  const Term clamped = (x < low).where(low, (x > high).where(high, x));
  const Term z = ((((clamped - low) / divisor) + 0.5).apply("floor") * scale) + low;
  // Straight through the rounding, and to a bound for what that bound replaces.
  const auto derivative = [isBelow = x<low, isAbove = x> high](const Backward& step) {
    const Ref& gradient = step.gradients[0];
    const auto ofBound = [&](size_t input, const Ref& isReplaced) {
      if (!step.isWanted[input]) return Ref();
      return summedInto(step.program, Term(step.program, isReplaced).where(gradient, 0),
                        step.inputs[input]);
    };
    return Refs{(Term(step.program, isBelow) | isAbove).where(0, gradient), ofBound(1, isBelow),
                ofBound(2, isAbove)};
  };
  return program.cast(program.withDerivative({z}, {x, min, max}, derivative)[0],
                      call.inputs[0].dtype);
}

Ref quantisedAlike(const NamedCall& call) {
  const Term x = call.floats(0);
  if (call.inputs.size() == 2) fail(OPNUM_INVALID_ARGUMENT, "it has a min but no max");
  const auto bound = [&](size_t input, std::string_view attribute) {
    return call.has(input) ? x.with(call.scalar(input)).cast(x.dtype)
                           : x.with(call.attributes.number(attribute));
  };
  return fakeQuantised(call, x, bound(1, "min"), bound(2, "max"));
}

Ref quantisedByChannel(const NamedCall& call) {
  const Term x = call.floats(0);
  requireShape(call.inputs[1], Shape{x.size(-1)}, "min");
  requireShape(call.inputs[2], Shape{x.size(-1)}, "max");
  return fakeQuantised(call, x, call.term(1).cast(x.dtype), call.term(2).cast(x.dtype));
}

constexpr auto kQuantisationOps = std::to_array<NamedOp>({
    {"fake_quant_with_min_max_vars fake_quant_with_min_max_args", "x [min] [max]",
     "I bits=8 T min max B narrow_range",
     "Rounds to 2^bits even levels from about min to max, one of which is 0. A narrow range has "
     "one level fewer. The gradient passes straight through the rounding.",
     single<quantisedAlike>},
    {"fake_quant_with_min_max_vars_per_channel fake_quant_with_min_max_args_per_channel",
     "x min max", "I bits=8 B narrow_range",
     "`fake_quant_with_min_max_vars` with a range for each index of the last axis.",
     single<quantisedByChannel>},
});

}  // namespace

std::span<const NamedOp> quantisationOps() { return kQuantisationOps; }

}  // namespace opnum
