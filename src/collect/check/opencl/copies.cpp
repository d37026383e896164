// Checks the ranges of copies, fills and maps. The driver refuses a bad one, and few programs look
// at what it returns.
#include <cstring>
#include <functional>

#include "collect/check/opencl/objects.h"
#include "collect/runtime/forwarding.h"

namespace igt::mem {
namespace {

class Call {
 public:
  Call(Objects& objects, const char* name, FaultKind overrun = FaultKind::kCopy)
      : objects_(objects), name_(name), overrun_(overrun) {}

  const Call& range(cl_mem handle, uint64_t offset, uint64_t bytes) const {
    const ObjectPointer object = live(handle);
    if (!object) return *this;
    const uint64_t address = object->allocation.address + offset;
    if (!object->allocation.holds(address, bytes)) report(*object, address, bytes);
    return *this;
  }

  const Call& box(cl_mem handle, const size_t* origin, const size_t* region, size_t row,
                  size_t slice) const {
    if (origin == nullptr || region == nullptr || region[1] == 0 || region[2] == 0) return *this;
    row = row != 0 ? row : region[0];
    slice = slice != 0 ? slice : row * region[1];
    return range(handle, origin[2] * slice + origin[1] * row + origin[0],
                 (region[2] - 1) * slice + (region[1] - 1) * row + region[0]);
  }

  const Call& image(cl_mem handle, const size_t* origin, const size_t* region) const {
    const ObjectPointer object = live(handle);
    if (!object || origin == nullptr || region == nullptr) return *this;
    // An array's layers are its last dimension.
    std::vector<size_t> sides;
    for (const cl_image_info side :
         {CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT, CL_IMAGE_DEPTH, CL_IMAGE_ARRAY_SIZE}) {
      if (const auto length = query<size_t>(next.clGetImageInfo, handle, side))
        sides.push_back(length);
    }
    for (size_t i = 0; i < std::min<size_t>(sides.size(), 3); ++i) {
      if (origin[i] + region[i] <= sides[i]) continue;
      report(*object, 0, bytes_in(handle, region));
      break;
    }
    return *this;
  }

  static size_t bytes_in(cl_mem image, const size_t* region) {
    if (region == nullptr) return 0;
    return query<size_t>(next.clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE) * region[0] *
           region[1] * region[2];
  }

 private:
  ObjectPointer live(cl_mem handle) const {
    ObjectPointer object = objects_.find(handle);
    return objects_.report_if_released(object, name_) ? nullptr : object;
  }

  void report(const Object& object, uint64_t address, uint64_t bytes) const {
    objects_.checker.report_call(overrun_, name_, object.allocation.facts_at(0), address, bytes);
  }

  Objects& objects_;
  const char* name_;
  FaultKind overrun_;
};

// A clCommand…KHR function has the parameters of the clEnqueue… of that name, from word `first` on.
using RecordedCheck = std::function<void(Objects&, const opencl::ExtensionCall&, size_t first)>;

// Never destroyed: a thread may record a command while the program exits.
std::map<std::string, RecordedCheck, std::less<>>& recorded_checks() {
  static auto* const checks = new std::map<std::string, RecordedCheck, std::less<>>;
  return *checks;
}

template <class Function, class Check, size_t... Index>
RecordedCheck for_recording(Check check, FaultKind overrun, std::index_sequence<Index...> /*all*/) {
  return [=](Objects& objects, const opencl::ExtensionCall& call, size_t first) {
    check(Call(objects, call.name, overrun),
          call.get<typename Signature<Function>::template Parameter<Index + 1>>(first + Index)...);
  };
}

template <class Check, class Result, class... Argument>
RecordedCheck for_recording(Check check, FaultKind overrun, Result (*function)(Argument...)) {
  return for_recording<decltype(function)>(check, overrun,
                                           std::make_index_sequence<sizeof...(Argument) - 1>());
}

// `check(call, arguments...)` gets the arguments after the queue.
template <auto Member, class Check>
void check_before(cl_icd_dispatch& table, const char* name, Check check,
                  FaultKind overrun = FaultKind::kCopy) {
  const std::string command = name + std::strlen("clEnqueue");
  recorded_checks()["clCommand" + command + "KHR"] = for_recording(check, overrun, table.*Member);
  set_checking_hook<Member>(table,
                            [=](Objects& objects, auto real, cl_command_queue queue, auto... rest) {
                              check(Call(objects, name, overrun), rest...);
                              return real(queue, rest...);
                            });
}

}  // namespace

bool is_recorded_copy(std::string_view function) { return recorded_checks().count(function) > 0; }

// Revision 0.9.5 of the extension put a list of properties before the first memory object.
void check_recorded_copy(Objects& objects, const opencl::ExtensionCall& call) {
  const size_t first = objects.find(call.get<cl_mem>(2)) ? 2 : 3;
  if (objects.find(call.get<cl_mem>(first))) recorded_checks().at(call.name)(objects, call, first);
}

#define IGT_CHECK(name, ...) check_before<&cl_icd_dispatch::name>(table, #name, __VA_ARGS__)

void hook_copies(cl_icd_dispatch& table) {
  using Place = const size_t*;
  const auto transfer = [](const Call& call, cl_mem buffer, cl_bool, size_t offset, size_t bytes,
                           auto...) { call.range(buffer, offset, bytes); };
  IGT_CHECK(clEnqueueReadBuffer, transfer);
  IGT_CHECK(clEnqueueWriteBuffer, transfer);
  const auto box_transfer = [](const Call& call, cl_mem buffer, cl_bool, Place origin, Place,
                               Place region, size_t row, size_t slice,
                               auto...) { call.box(buffer, origin, region, row, slice); };
  IGT_CHECK(clEnqueueReadBufferRect, box_transfer);
  IGT_CHECK(clEnqueueWriteBufferRect, box_transfer);
  const auto image_transfer = [](const Call& call, cl_mem image, cl_bool, Place origin,
                                 Place region, auto...) { call.image(image, origin, region); };
  IGT_CHECK(clEnqueueReadImage, image_transfer);
  IGT_CHECK(clEnqueueWriteImage, image_transfer);
  IGT_CHECK(clEnqueueMapBuffer,
            [](const Call& call, cl_mem buffer, cl_bool, cl_map_flags, size_t offset, size_t bytes,
               auto...) { call.range(buffer, offset, bytes); });
  IGT_CHECK(clEnqueueMapImage,
            [](const Call& call, cl_mem image, cl_bool, cl_map_flags, Place origin, Place region,
               auto...) { call.image(image, origin, region); });
  IGT_CHECK(clEnqueueCopyBuffer, [](const Call& call, cl_mem from, cl_mem to, size_t from_offset,
                                    size_t to_offset, size_t bytes, auto...) {
    call.range(from, from_offset, bytes).range(to, to_offset, bytes);
  });
  IGT_CHECK(
      clEnqueueCopyBufferRect,
      [](const Call& call, cl_mem from, cl_mem to, Place from_origin, Place to_origin, Place region,
         size_t from_row, size_t from_slice, size_t to_row, size_t to_slice, auto...) {
        call.box(from, from_origin, region, from_row, from_slice)
            .box(to, to_origin, region, to_row, to_slice);
      });
  IGT_CHECK(clEnqueueCopyImage, [](const Call& call, cl_mem from, cl_mem to, Place from_origin,
                                   Place to_origin, Place region, auto...) {
    call.image(from, from_origin, region).image(to, to_origin, region);
  });
  IGT_CHECK(clEnqueueCopyImageToBuffer, [](const Call& call, cl_mem from, cl_mem to, Place origin,
                                           Place region, size_t offset, auto...) {
    call.image(from, origin, region).range(to, offset, Call::bytes_in(from, region));
  });
  IGT_CHECK(clEnqueueCopyBufferToImage, [](const Call& call, cl_mem from, cl_mem to, size_t offset,
                                           Place origin, Place region, auto...) {
    call.range(from, offset, Call::bytes_in(to, region)).image(to, origin, region);
  });
  IGT_CHECK(
      clEnqueueFillBuffer,
      [](const Call& call, cl_mem buffer, const void*, size_t, size_t offset, size_t bytes,
         auto...) { call.range(buffer, offset, bytes); },
      FaultKind::kMemset);
  IGT_CHECK(
      clEnqueueFillImage,
      [](const Call& call, cl_mem image, const void*, Place origin, Place region, auto...) {
        call.image(image, origin, region);
      },
      FaultKind::kMemset);
}

}  // namespace igt::mem
