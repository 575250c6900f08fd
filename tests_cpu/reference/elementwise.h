// What each element-wise op should give, written plainly from its definition in a wider type. It
// shares no code with the library.
#pragma once

#include <array>
#include <vector>

#include "tests_cpu/support/numbers.h"

namespace opnum::test {

template <class T>
struct Operands {
  T x{};
  T y{};
  T w{};
  std::array<T, 4> p{};
  const Type* type = nullptr;
};

// Errors count in units of the last place of max(|value|, floor). A formula with zeros gives the
// size of the terms that cancel there as its floor.
template <class T>
struct Expected {
  T value;
  Real floor = 0;
};

template <class T>
struct Reference {
  Expected<T> (*function)(const Operands<T>&) = nullptr;
  double bound = 0;  // in ULP, for float32 and float64
};

// For double and Real. The function is null if the op has no such form.
template <class R>
Reference<R> floatReference(const opnumOpInfo& op);
Reference<Number> complexReference(const opnumOpInfo& op);

// Before wrapping. Null for an op that computes integers as floats.
using IntegerReference = Whole (*)(const Operands<Whole>&);
IntegerReference integerReference(const opnumOpInfo& op);

// Its functor, with "2" added where a one-operand op has the same name.
std::string referenceKey(const opnumOpInfo& op);

// Whether a result of zero must have the reference's sign.
bool definesSignOfZero(const opnumOpInfo& op);

// For a complex operand.
bool givesRealResult(const opnumOpInfo& op);

// ND4J's conditions.
bool holds(Real v, Real c, Real eps, int mode, const Type& type);

// Floats and complex numbers from where the op's reference is sound: for most ops, anywhere.
Number drawOperand(const opnumOpInfo& op, int operand, const Type& type, std::mt19937_64& random);

// Typical parameters, with a mode that follows from `variant`.
std::vector<double> parametersFor(const opnumOpInfo& op, int variant);

}  // namespace opnum::test
