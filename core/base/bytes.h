/* Long runs of bytes, wherever they lie: in memory, in a file or at the peer. */
#pragma once

#include "psilab.h"

/* Takes bytes in order, and is done with them when it returns. */
typedef struct psi_sink {
    psi_status (*put)(void *context, const void *bytes, size_t size, psi_error *err);
    void *context;
} psi_sink;

/* Shows any stretch, until the next call. Nothing past the stretch may be read. */
typedef struct psi_view {
    psi_status (*at)(void *context, const uint8_t **out, uint64_t offset, size_t size,
                     psi_error *err);
    void *context;
} psi_view;

PSI_MUST_USE static inline psi_status psi_put(psi_sink sink, const void *bytes, size_t size,
                                              psi_error *err) {
    return sink.put(sink.context, bytes, size, err);
}

PSI_MUST_USE static inline psi_status psi_view_at(psi_view view, const uint8_t **out,
                                                  uint64_t offset, size_t size, psi_error *err) {
    return view.at(view.context, out, offset, size, err);
}

/* Writes at *cursor, and moves it on. */
psi_sink psi_memory_sink(uint8_t **cursor);
psi_view psi_memory_view(const void *bytes);
