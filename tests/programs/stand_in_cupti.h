// Stands in for the driver and for CUPTI, as far as calls and kernels go. It has no counters.
#pragma once

#include <cupti.h>

#include <functional>

// Reports a call around `body`, which gives its result. A kernel's launch has a `symbol`.
void stand_in_call(const char* name, const void* parameters, const std::function<int()>& body,
                   const char* symbol = nullptr);

// Loads the collector, as cuInit does, and makes a context.
void stand_in_start();
void stand_in_end_context();

// From inside the driver's launch: one block of 32 threads, which takes 5 microseconds.
void stand_in_run_kernel(const char* symbol);
