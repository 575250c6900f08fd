#include "bindings/python/src/conversion.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "bindings/python/src/exchange.h"

namespace opnum::python {
namespace {

template <class T>
Number numberOf(int32_t dtype, T value) {
  Number number{{}, dtype, false};
  std::memcpy(number.bytes.data(), &value, sizeof(T));
  return number;
}

template <class T>
T valueAt(const char* address) {
  T value;
  std::memcpy(&value, address, sizeof(T));
  return value;
}

Number integerOf(nb::handle object) {
  int overflow = 0;
  const int64_t value = PyLong_AsLongLongAndOverflow(object.ptr(), &overflow);
  if (overflow == 0) return numberOf(OPNUM_INT64, value);
  const uint64_t large = PyLong_AsUnsignedLongLong(object.ptr());
  if (PyErr_Occurred() == nullptr) return numberOf(OPNUM_UINT64, large);
  PyErr_Clear();
  Number huge = numberOf(OPNUM_FLOAT64, PyLong_AsDouble(object.ptr()));
  if (PyErr_Occurred() != nullptr) huge.setFloat(overflow * HUGE_VAL);
  PyErr_Clear();
  huge.isHugeInteger = true;
  return huge;
}

void convert(const Number& number, int32_t dtype, char* target) {
  std::array<int64_t, OPNUM_SHAPE_INFO_LENGTH(0)> from;
  std::array<int64_t, OPNUM_SHAPE_INFO_LENGTH(0)> to;
  check(opnumMakeShapeInfo(number.dtype, 0, nullptr, nullptr, from.data()));
  check(opnumMakeShapeInfo(dtype, 0, nullptr, nullptr, to.data()));
  check(opnumCopy(nullptr, number.bytes.data(), from.data(), nullptr, target, to.data()));
}

// The first of bool, int64, uint64, float64 and complex128 that holds all the numbers.
int32_t commonDType(std::span<const Number> numbers) {
  const auto has = [&](int32_t dtype) {
    return std::ranges::count(numbers, dtype, &Number::dtype) > 0;
  };
  const bool hasNegative = std::ranges::any_of(numbers, [](const Number& number) {
    return number.dtype == OPNUM_INT64 && valueAt<int64_t>(number.bytes.data()) < 0;
  });
  if (has(OPNUM_COMPLEX128)) return OPNUM_COMPLEX128;
  if (numbers.empty() || has(OPNUM_FLOAT64) || (has(OPNUM_UINT64) && hasNegative))
    return OPNUM_FLOAT64;
  if (has(OPNUM_UINT64)) return OPNUM_UINT64;
  return has(OPNUM_INT64) ? OPNUM_INT64 : OPNUM_BOOL;
}

void checkRange(const Number& number, int32_t dtype) {
  const int bits = (8 * opnumDtypeSize(dtype)) - (kindOf(dtype) == 'i' ? 1 : 0);
  const auto value = valueAt<int64_t>(number.bytes.data());
  bool fits = !number.isHugeInteger && (number.dtype != OPNUM_UINT64 || bits == 64);
  if (number.dtype == OPNUM_INT64) {
    fits = (value >= 0 || kindOf(dtype) == 'i') &&
           (bits == 64 || (value < 0 ? ~value : value) >> bits == 0);
  }
  if (!fits)
    raiseError(PyExc_OverflowError, "a Python integer is out of range for %s",
               opnumDtypeName(dtype));
}

Array fromNumbers(std::span<const Number> numbers, std::span<const int64_t> shape, int32_t dtype) {
  const int32_t common = commonDType(numbers);
  const bool holdsFloats = std::ranges::any_of(numbers, [](const Number& number) {
    return !number.isHugeInteger && isInexact(number.dtype);
  });
  const int32_t checked =
      dtype == 0 && !holdsFloats && common == OPNUM_FLOAT64 ? OPNUM_INT64 : dtype;
  Array array(common, shape);
  const size_t size = opnumDtypeSize(common);
  std::vector<size_t> rounded;  // integers that the common dtype may not hold
  for (size_t i = 0; i < numbers.size(); ++i) {
    Number number = numbers[i];
    if (checked != 0 && isIntegral(checked)) checkRange(number, checked);
    if (number.isHugeInteger && std::isinf(number.asFloat()))
      raiseError(PyExc_OverflowError, "%s",
                 "a Python integer is out of range for every float dtype");
    if (isInexact(common) && !isInexact(number.dtype)) {
      number.setFloat(number.asFloat());
      if (std::abs(number.asFloat()) >= 0x1p53) rounded.push_back(i);
    }
    std::memcpy(array.data() + (i * size), number.bytes.data(), size);
  }
  if (dtype == 0 || dtype == common) return array;
  Array result = array.copyAs(dtype);
  for (const size_t i : rounded)
    convert(numbers[i], dtype, result.data() + (i * opnumDtypeSize(dtype)));
  return result;
}

Array stacked(std::span<const Array> parts) {
  int32_t dtype = parts[0].dtype();
  for (const Array& part : parts) {
    if (!std::ranges::equal(part.shape(), parts[0].shape())) {
      raiseError(PyExc_ValueError, "the sequence is ragged: it holds shapes %R and %R",
                 toTuple(parts[0].shape()).ptr(), toTuple(part.shape()).ptr());
    }
    check(opnumResultType(dtype, part.dtype(), &dtype));
  }
  std::vector<int64_t> shape = {std::ssize(parts)};
  shape.insert(shape.end(), parts[0].shape().begin(), parts[0].shape().end());
  Array whole(dtype, shape, parts[0].context());
  for (int64_t i = 0; i < shape[0]; ++i) {
    const opnumIndex index{OPNUM_INDEX_AT, i, 0, 0};
    ShapeInfo info;
    int64_t offset = 0;
    check(opnumViewIndex(whole.shapeInfo(), &index, 1, info.data(), &offset));
    whole.view(info.data(), offset).assign(parts[i]);
  }
  return whole;
}

// Gathers the leaves of regular nested sequences. False if one is no Python number, or a length
// differs.
bool gatherNumbers(nb::handle object, std::span<const int64_t> shape,
                   std::vector<Number>& numbers) {
  if (shape.empty()) {
    const std::optional<Number> number = toNumber(object);
    if (number) numbers.push_back(*number);
    return number.has_value();
  }
  if (!isSequence(object) || static_cast<int64_t>(nb::len(object)) != shape[0]) return false;
  for (const nb::handle item : nb::tuple(object)) {
    if (!gatherNumbers(item, shape.subspan(1), numbers)) return false;
  }
  return true;
}

Array fromSequence(nb::handle object, int32_t dtype, int depth) {
  std::vector<int64_t> shape;
  for (nb::object level = nb::borrow(object); isSequence(level);
       level = shape.back() > 0 ? nb::object(level[0]) : nb::none()) {
    shape.push_back(static_cast<int64_t>(nb::len(level)));
    if (std::ssize(shape) + depth > OPNUM_MAX_RANK)
      throw nb::value_error("the sequence is nested too deeply");
  }
  std::vector<Number> numbers;
  if (gatherNumbers(object, shape, numbers)) return fromNumbers(numbers, shape, dtype);
  std::vector<Array> parts;
  for (const nb::handle item : nb::tuple(object)) {
    parts.push_back(isSequence(item) ? fromSequence(item, dtype, depth + 1) : toArray(item, dtype));
  }
  return stacked(parts);
}

nb::object listOf(int32_t dtype, std::span<const int64_t> shape, const char*& next) {
  if (!shape.empty()) {
    nb::list items;
    for (int64_t i = 0; i < shape[0]; ++i) items.append(listOf(dtype, shape.subspan(1), next));
    return items;
  }
  const char* element = std::exchange(next, next + opnumDtypeSize(dtype));
  switch (dtype) {
    case OPNUM_BOOL:
      return nb::bool_(*element != 0);
    case OPNUM_INT64:
      return nb::int_(valueAt<int64_t>(element));
    case OPNUM_UINT64:
      return nb::int_(valueAt<uint64_t>(element));
    case OPNUM_FLOAT64:
      return nb::float_(valueAt<double>(element));
    default:
      return nb::steal(PyComplex_FromDoubles(valueAt<double>(element),
                                             valueAt<double>(element + sizeof(double))));
  }
}

}  // namespace

double Number::asFloat() const {
  if (dtype == OPNUM_FLOAT64) return valueAt<double>(bytes.data());
  return dtype == OPNUM_UINT64 ? static_cast<double>(valueAt<uint64_t>(bytes.data()))
                               : static_cast<double>(valueAt<int64_t>(bytes.data()));
}

void Number::setFloat(double value) {
  std::memcpy(bytes.data(), &value, sizeof(value));
  dtype = OPNUM_FLOAT64;
}

std::optional<Number> toNumber(nb::handle object) {
  PyObject* raw = object.ptr();
  if (PyFloat_CheckExact(raw)) return numberOf(OPNUM_FLOAT64, PyFloat_AsDouble(raw));
  if (PyBool_Check(raw)) return numberOf(OPNUM_BOOL, raw == Py_True);
  if (PyLong_Check(raw)) return integerOf(object);
  if (PyObject_CheckBuffer(raw) != 0) return std::nullopt;
  if (PyFloat_Check(raw)) return numberOf(OPNUM_FLOAT64, PyFloat_AsDouble(raw));
  if (PyComplex_Check(raw))
    return numberOf(OPNUM_COMPLEX128,
                    std::array{PyComplex_RealAsDouble(raw), PyComplex_ImagAsDouble(raw)});
  return std::nullopt;
}

bool isSequence(nb::handle object) {
  return PyList_Check(object.ptr()) || PyTuple_Check(object.ptr()) || PyRange_Check(object.ptr());
}

bool isPlainData(nb::handle object) { return isSequence(object) || toNumber(object); }

std::optional<Array> shareMemory(nb::handle object, bool mayCopy) {
  if (const Array* own = asOwnArray(object)) return *own;
  if (std::optional<Array> array = importBuffer(object, mayCopy)) return array;
  if (object.is_type()) return std::nullopt;
  if (hasAttribute(object, "__dlpack__"))
    return importDLPack(object, nb::none(), mayCopy ? std::nullopt : std::optional(false));
  if (std::optional<Array> array = importArrayInterface(object, mayCopy)) return array;
  if (hasAttribute(object, "__array__"))
    return importBuffer(callMethod(object, "__array__"), mayCopy);
  return std::nullopt;
}

std::optional<Array> tryToArray(nb::handle object, int32_t dtype) {
  if (const std::optional<Number> number = toNumber(object))
    return fromNumbers({&*number, 1}, {}, dtype);
  if (isSequence(object)) return fromSequence(object, dtype, 0);
  std::optional<Array> array = shareMemory(object, true);
  if (array && dtype != 0 && dtype != array->dtype()) return array->copyAs(dtype);
  return array;
}

Array toArray(nb::handle object, int32_t dtype) {
  if (std::optional<Array> array = tryToArray(object, dtype)) return *std::move(array);
  raiseError(PyExc_TypeError, "cannot make an array from an object of type %s",
             nb::inst_name(object).c_str());
}

int64_t toInteger(nb::handle object) {
  const Py_ssize_t value =
      enterPython([&] { return PyNumber_AsSsize_t(object.ptr(), PyExc_OverflowError); });
  if (value == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  return value;
}

std::vector<int64_t> toIntegers(nb::handle object) {
  if (!isSequence(object)) return {toInteger(object)};
  std::vector<int64_t> values;
  for (const nb::handle item : nb::tuple(object)) values.push_back(toInteger(item));
  return values;
}

std::vector<int32_t> toAxes(nb::handle object) {
  std::vector<int32_t> axes;
  for (const int64_t axis : toIntegers(object)) {
    if (axis != static_cast<int32_t>(axis)) throw nb::index_error("an axis is out of range");
    axes.push_back(static_cast<int32_t>(axis));
  }
  return axes;
}

const char* toPath(const nb::bytes& path) {
  if (std::strlen(path.c_str()) != path.size())
    throw nb::value_error("a file's name cannot hold a null character");
  return path.c_str();
}

const char* toName(nb::handle text) {
  if (!PyUnicode_Check(text.ptr()))
    raiseError(PyExc_TypeError, "a name is a string, not %s", nb::inst_name(text).c_str());
  Py_ssize_t size = 0;
  const char* name = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (name == nullptr) throw nb::python_error();
  if (std::strlen(name) != static_cast<size_t>(size))
    throw nb::value_error("a name cannot hold a null character");
  return name;
}

nb::object toList(const Array& array) {
  int32_t wide = array.dtype() == OPNUM_UINT64 ? OPNUM_UINT64 : OPNUM_INT64;
  if (kindOf(array.dtype()) == 'b') wide = OPNUM_BOOL;
  if (kindOf(array.dtype()) == 'f') wide = OPNUM_FLOAT64;
  if (kindOf(array.dtype()) == 'c') wide = OPNUM_COMPLEX128;
  const Array dense = array.copyAs(wide, nullptr);
  const char* next = dense.data();
  return listOf(wide, dense.shape(), next);
}

}  // namespace opnum::python
