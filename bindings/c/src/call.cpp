// The life of the library and of its contexts.
#include "arguments.hpp"

#include <keel/detail/core/streams.hpp>

#include <atomic>
#include <cstdio>

namespace keel::c {
namespace {

std::atomic<Size> live_objects{0};
bool started_kokkos = false;

/// From 3.7 on, Kokkos aborts if it is started a second time. Before that it allows it, and keeps no record.
bool kokkos_is_spent() {
#if KOKKOS_VERSION >= 30700
  return Kokkos::is_finalized();
#else
  return started_kokkos;
#endif
}

keel_status status_of(ErrorCode code) {
  switch (code) {
    case ErrorCode::invalid_size: return KEEL_INVALID_SIZE;
    case ErrorCode::invalid_value: return KEEL_INVALID_VALUE;
    case ErrorCode::invalid_structure: return KEEL_INVALID_STRUCTURE;
    case ErrorCode::too_large: return KEEL_TOO_LARGE;
    case ErrorCode::bad_file: return KEEL_BAD_FILE;
    case ErrorCode::io_failure: return KEEL_IO_FAILURE;
    case ErrorCode::out_of_memory: return KEEL_OUT_OF_MEMORY;
    case ErrorCode::bad_pivot: return KEEL_BAD_PIVOT;
    case ErrorCode::not_converged: return KEEL_NOT_CONVERGED;
    case ErrorCode::backend_failure: break;
  }
  return KEEL_BACKEND_FAILURE;
}

/// Without a context, the message is lost.
keel_status attempt(keel_context* context, const char* routine, const std::function<void()>& body) noexcept {
  const auto failure = [&](keel_status status, const char* reason) {
    if (context != nullptr) std::snprintf(context->message, sizeof(context->message), "%s: %s", routine, reason);
    return status;
  };
  try {
    body();
    // A callback may have gone on from a call that failed.
    if (context != nullptr) context->message[0] = '\0';
    return KEEL_SUCCESS;
  } catch (const CallbackFailure& callback) {
    const char* const inner = context != nullptr ? context->message : "";
    char reason[sizeof(keel_context::message) / 2];
    std::snprintf(reason, sizeof(reason), "a callback returned %d%s%.400s", callback.value,
                  inner[0] != '\0' ? ", after " : "", inner);
    return failure(KEEL_CALLBACK_FAILED, reason);
  } catch (const Refusal& refusal) {
    return failure(refusal.status, refusal.what());
  } catch (const Error& error) {
    return failure(status_of(error.code()), error.what());
  } catch (const std::bad_alloc&) {
    return failure(KEEL_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return failure(KEEL_BACKEND_FAILURE, error.what());
  } catch (...) {
    return failure(KEEL_BACKEND_FAILURE, "an unknown exception");
  }
}

}  // namespace

Object::Object() { ++live_objects; }
Object::~Object() { --live_objects; }

keel_status run(keel_context* context, const char* routine, const std::function<void()>& body) noexcept {
  if (context == nullptr) return KEEL_INVALID_HANDLE;
  context->message[0] = '\0';
  if (Kokkos::is_initialized()) return attempt(context, routine, body);
  return attempt(context, routine, [] { throw Refusal(KEEL_NOT_INITIALIZED, "the program has finalized Kokkos"); });
}

}  // namespace keel::c

using namespace keel::c;

const char* keel_version() { return KEEL_VERSION; }

keel_status keel_initialize() {
  if (Kokkos::is_initialized()) return KEEL_SUCCESS;
  if (kokkos_is_spent()) return KEEL_NOT_INITIALIZED;
  return attempt(nullptr, __func__, [] {
    keel::detail::prepare_host_threads();
    Kokkos::initialize();
    started_kokkos = true;
  });
}

keel_status keel_finalize() {
  if (!Kokkos::is_initialized()) return KEEL_NOT_INITIALIZED;
  if (live_objects > 0) return KEEL_INVALID_VALUE;
  return started_kokkos ? attempt(nullptr, __func__, [] { Kokkos::finalize(); }) : KEEL_SUCCESS;
}

keel_status keel_context_create(void* stream, keel_context** context) {
  if (!Kokkos::is_initialized()) return KEEL_NOT_INITIALIZED;
  return attempt(nullptr, __func__, [stream, context] {
    not_null("context", context);
    *context =
        new keel_context(stream == nullptr ? Space() : keel::detail::Runtime<Space>::on_stream("stream", stream));
  });
}

keel_status keel_context_destroy(keel_context* context) {
  if (context == nullptr) return KEEL_SUCCESS;
  const keel_status status = keel_synchronize(context);
  // Once Kokkos has gone, its memory cannot be given back to it.
  if (status != KEEL_NOT_INITIALIZED) delete context;
  return status;
}

keel_status keel_synchronize(keel_context* context) {
  return run(context, __func__, [&] { context->where.fence(); });
}

const char* keel_message(const keel_context* context) {
  return context != nullptr ? context->message : "the context is null";
}

keel_status keel_set_pointer_mode(keel_context* context, int mode) {
  return run(context, __func__, [&] { context->device_pointers = one_of("mode", mode, {false, true}); });
}
