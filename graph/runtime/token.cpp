#include "graph/runtime/token.h"

#include "helpers/error.h"
#include "ops/planners/elementwise.h"

namespace opnum {

const Tensor& Token::asArray() const {
  if (!array.exists())
    fail(OPNUM_WRONG_DTYPE, toText(*this), " was given where an array is needed");
  return array;
}

TensorList& Token::asList() const {
  if (!list) fail(OPNUM_WRONG_DTYPE, "an array was given where a list is needed");
  return *list;
}

std::string toText(const Token& token) {
  if (token.array.exists()) return concat(token.array.view().dtype, token.array.view().shape);
  if (token.list) return "a list";
  return token.sequence.items ? "a sequence" : "an empty optional value";
}

Shape fetchIntegers(RunContext& context, const Token& token) {
  const Tensor values = context.fetch(token.asArray().view(), DType::INT64);
  const auto* first = reinterpret_cast<const int64_t*>(values.data());
  return {first, first + values.view().length};
}

Tensor newScalar(RunContext& context, const Value& value, DType dtype) {
  Tensor result = context.limits.allocate(context.backend, Layout(dtype));
  fill(context.backend, result.view(), value);
  return result;
}

Tensor viewOfPart(const Tensor& x, const Ref& part) {
  return x.viewedAs(Layout(part.view()), part.offset);
}

}  // namespace opnum
