#pragma once

namespace opnum {

// A borrowed callable that returns nothing. Unlike std::function, it never allocates.
template <class... Arguments>
class FunctionRef {
 public:
  template <class Work>
  FunctionRef(const Work& work)
      : work_(&work), call_([](const void* erased, Arguments... arguments) {
          (*static_cast<const Work*>(erased))(arguments...);
        }) {}

  void operator()(Arguments... arguments) const { call_(work_, arguments...); }

 private:
  const void* work_;
  void (*call_)(const void*, Arguments...);
};

}  // namespace opnum
