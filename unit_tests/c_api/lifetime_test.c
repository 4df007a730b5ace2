/* The life of the library, which takes a process of its own. It is also the proof that keel.h is C. */
#include <keel.h>
#include <stdio.h>

static int failures = 0;

static void expect(keel_status status, keel_status expected, const char* what) {
  if (status == expected) return;
  printf("%s gave %d, and not %d\n", what, status, expected);
  ++failures;
}

int main(void) {
  keel_context* context = NULL;
  keel_buffer buffer;
  expect(keel_context_create(NULL, &context), KEEL_NOT_INITIALIZED, "a context before keel_initialize");
  expect(keel_finalize(), KEEL_NOT_INITIALIZED, "keel_finalize before keel_initialize");
  expect(keel_initialize(), KEEL_SUCCESS, "keel_initialize");
  expect(keel_initialize(), KEEL_SUCCESS, "a second keel_initialize");

  expect(keel_context_create(NULL, NULL), KEEL_INVALID_POINTER, "no place for the context");
  expect(keel_context_create(NULL, &context), KEEL_SUCCESS, "a context");
  expect(keel_finalize(), KEEL_INVALID_VALUE, "keel_finalize with a context left");
  expect(keel_allocate(context, 8, &buffer), KEEL_SUCCESS, "a buffer");
  expect(keel_context_destroy(context), KEEL_SUCCESS, "keel_context_destroy");
  expect(keel_finalize(), KEEL_INVALID_VALUE, "keel_finalize with a buffer left");
  expect(keel_context_create(NULL, &context), KEEL_SUCCESS, "another context");
  expect(keel_free(context, &buffer), KEEL_SUCCESS, "keel_free");
  expect(keel_context_destroy(context), KEEL_SUCCESS, "keel_context_destroy");

  expect(keel_finalize(), KEEL_SUCCESS, "keel_finalize");
  expect(keel_context_create(NULL, &context), KEEL_NOT_INITIALIZED, "a context after keel_finalize");
  expect(keel_initialize(), KEEL_NOT_INITIALIZED, "keel_initialize after keel_finalize");
  return failures;
}
