// .npy and .npz files, by path or as Python's file objects.

#include <cstring>

#include "bindings/python/src/call.h"
#include "bindings/python/src/conversion.h"

namespace opnum::python {
namespace {

// A path, as bytes, or a file object. The library calls the object's methods without the GIL, and
// what one raises is raised again once the library has returned.
class File {
 public:
  explicit File(nb::object file)
      : file_(std::move(file)),
        path_(nb::isinstance<nb::bytes>(file_) ? toPath(nb::borrow<nb::bytes>(file_)) : nullptr) {}
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() = default;

  // Calls one of them, with the path or the stream and then the rest.
  template <class ByPath, class ByStream, class... Rest>
  void call(const ByPath& byPath, const ByStream& byStream, Rest... rest) {
    const opnumStream stream{read, write, seek, this};
    run([&] { return path_ != nullptr ? byPath(path_, rest...) : byStream(&stream, rest...); });
  }

  template <class Work>
  void run(const Work& work) {
    try {
      runNative(INT64_MAX, work);
    } catch (...) {
      if (raised_) std::rethrow_exception(std::exchange(raised_, nullptr));
      throw;
    }
  }

 private:
  // The object gets copies, since it could keep a view of our memory. They are this small.
  static constexpr int64_t kMostBytes = 1 << 20;

  template <class Work>
  static int64_t withFile(void* user, const Work& work) {
    const HeldGil held;
    File& self = *static_cast<File*>(user);
    try {
      return work(self.file_);
    } catch (...) {
      self.raised_ = std::current_exception();
      return -EIO;
    }
  }

  static int64_t read(void* user, void* to, int64_t bytes) {
    return withFile(user, [&](nb::handle file) -> int64_t {
      const nb::object part = callMethod(file, "read", nb::make_tuple(std::min(bytes, kMostBytes)));
      if (!nb::isinstance<nb::bytes>(part))
        throw nb::type_error("the file must be open in binary mode");
      const int64_t count = PyBytes_Size(part.ptr());
      std::memcpy(to, PyBytes_AsString(part.ptr()), std::min(count, bytes));
      return count;
    });
  }

  static int64_t write(void* user, const void* from, int64_t bytes) {
    return withFile(user, [&](nb::handle file) {
      const int64_t count = std::min(bytes, kMostBytes);
      const nb::object written = callMethod(file, "write", nb::make_tuple(nb::bytes(from, count)));
      return written.is_none() ? count : nb::cast<int64_t>(written);
    });
  }

  static int64_t seek(void* user, int64_t offset, int32_t whence) {
    return withFile(user, [&](nb::handle file) {
      callMethod(file, "seek", nb::make_tuple(offset, whence));
      return nb::cast<int64_t>(callMethod(file, "tell"));
    });
  }

  nb::object file_;
  const char* path_;
  std::exception_ptr raised_;
};

Array loadNpy(nb::object file) {
  opnumNewArray result;
  File(std::move(file)).call(opnumNpyLoadFile, opnumNpyLoad, &result);
  return {result, nullptr};
}

void saveNpy(nb::object file, const Array& array) {
  const Array onHost = array.on(nullptr);
  const opnumArray raw = onHost.raw();
  const auto saveFile = [](const char* path, const opnumArray* only) {
    return opnumNpySaveFiles(&path, only, 1);
  };
  File(std::move(file)).call(saveFile, opnumNpySave, &raw);
}

void saveNpz(nb::object file, const nb::dict& arrays, bool compresses) {
  std::vector<const char*> names;
  std::vector<Array> onHost;
  std::vector<opnumArray> raw;
  onHost.reserve(arrays.size());
  for (const auto [name, array] : arrays) {
    names.push_back(toName(name));
    raw.push_back(onHost.emplace_back(nb::cast<const Array&>(array).on(nullptr)).raw());
  }
  File(std::move(file))
      .call(opnumNpzSaveFile, opnumNpzSave, names.data(), raw.data(), countOf(raw),
            compresses ? 1 : 0);
}

class Archive {
 public:
  Archive(nb::object file, int64_t maxBytes) : file_(std::move(file)) {
    opnumNpz* opened = nullptr;
    file_.call(opnumNpzOpenFile, opnumNpzOpen, maxBytes, &opened);
    archive_.reset(opened);
  }

  [[nodiscard]] nb::list names() const {
    nb::list all;
    for (int32_t i = 0; i < opnumNpzCount(archive_.get()); ++i)
      all.append(toText(opnumNpzName(archive_.get(), i)));
    return all;
  }

  Array load(int32_t index) {
    opnumNewArray result;
    file_.run([&] { return opnumNpzLoad(archive_.get(), index, &result); });
    return {result, nullptr};
  }

 private:
  File file_;
  std::unique_ptr<opnumNpz, decltype(&opnumNpzClose)> archive_{nullptr, opnumNpzClose};
};

}  // namespace

void defineFiles(nb::module_& module) {
  module.def("load_npy", loadNpy).def("save_npy", saveNpy).def("save_npz", saveNpz);
  nb::class_<Archive>(module, "Archive")
      .def(nb::init<nb::object, int64_t>())
      .def("names", &Archive::names)
      .def("load", &Archive::load);
}

}  // namespace opnum::python
