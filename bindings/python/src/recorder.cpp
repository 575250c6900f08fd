#include "bindings/python/src/recorder.h"

#include <cstring>
#include <numeric>

namespace opnum::python {
namespace {

// As `zeros` makes. A short array may be a shape or a list of axes, and stays as it is.
bool repeatsOneElement(const Array& array) {
  constexpr int64_t kShortest = 256;
  const int64_t size = opnumDtypeSize(array.dtype());
  return array.layout().length >= kShortest && array.layout().isRowMajor != 0 &&
         std::memcmp(array.data(), array.data() + size, array.layout().endByte - size) == 0;
}

}  // namespace

Recorder::Recorder() : builder_(nullptr, opnumBuilderDestroy) {
  opnumBuilder* made = nullptr;
  check(opnumBuilderCreate(&made));
  builder_.reset(made);
}

opnumBuilder* Recorder::builder() const {
  if (!builder_)
    throw TraceError("this value was traced in a call of a fused function that has ended");
  return builder_.get();
}

void Recorder::checkRecorded(opnumStatus status, const char* function) {
  if (status == OPNUM_UNSUPPORTED)
    throw TraceError(std::string("cannot trace ") + opnumLastErrorMessage());
  check(status, function);
}

Description Recorder::describe(int32_t value) const {
  Description description{};
  check(opnumBuilderDescribe(builder(), value, description.info.data()));
  check(opnumDescribeShapeInfo(description.info.data(), &description.layout));
  return description;
}

uint32_t Recorder::freeAxes(int32_t value) const {
  uint32_t axes = 0;
  check(opnumBuilderFreeAxes(builder(), value, &axes));
  return axes;
}

int32_t Recorder::integer(int64_t value) {
  return add(opnumBuilderConstant, &value, denseShapeInfo(OPNUM_INT64, {}).data());
}

int32_t Recorder::constant(const Array& array) {
  const Array onHost = array.on(nullptr);
  if (!repeatsOneElement(onHost))
    return add(opnumBuilderConstant, onHost.data(), onHost.shapeInfo());
  const int32_t element =
      add(opnumBuilderConstant, onHost.data(), denseShapeInfo(array.dtype(), {}).data());
  return add(opnumBuilderBroadcast, element, array.shape().data(), array.rank());
}

int32_t Recorder::permute(int32_t x, std::span<const int32_t> axes) {
  return add(opnumBuilderPermute, x, axes.data(), countOf(axes));
}

std::vector<int32_t> Recorder::named(const char* op, std::span<const int32_t> inputs,
                                     const opnumArguments& arguments) {
  int32_t first = 0;
  int32_t count = 0;
  checkRecorded(opnumBuilderNamedOp(builder(), op, inputs.data(), countOf(inputs), &arguments,
                                    &first, &count));
  std::vector<int32_t> results(count);
  std::iota(results.begin(), results.end(), first);
  return results;
}

int32_t Recorder::named(const char* op, std::initializer_list<int32_t> inputs,
                        std::span<const int64_t> integers) {
  opnumArguments arguments{};
  arguments.integers = integers.data();
  arguments.integerCount = countOf(integers);
  return named(op, std::span(inputs), arguments)[0];
}

}  // namespace opnum::python
