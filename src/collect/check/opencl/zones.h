// The marked bytes on both sides of an OpenCL allocation, and its guard pages.
#pragma once

#include "collect/check/opencl/objects.h"

namespace igt::mem {

// For an object that is not shared yet. `content` fills a buffer too. False where the driver
// refuses.
bool mark_zones(const Object& object, cl_device_id device, const void* content);

// Makes faults in the object's guard pages into reports.
void watch_pages(Objects& objects, const ObjectPointer& object);

// For an object with guard pages. `launch` is the one that just ran, or null.
void check_zones_in_place(Objects& objects, const ObjectPointer& object, const LastLaunch* launch);

// Before a launch, so that what it does to the object's zones and pages can be traced to it.
void prepare_zones(Objects& objects, cl_command_queue queue, Object& object,
                   const LastLaunch& launch, Unfinished& unfinished);

// Has the zones of `touched` checked once `kernel` has run, without waiting for it.
void check_zones_after(Objects& objects, cl_command_queue queue, cl_event kernel,
                       std::vector<ObjectPointer> touched, const LastLaunch& launch,
                       const Unfinished& unfinished);

// For a padded allocation.
void say_what_is_unseen(Checker& checker, bool has_pages);

// Looks at the zones that have come back from the device since.
void finish_zone_checks(Objects& objects);

}  // namespace igt::mem
