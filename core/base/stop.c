#include "base/stop.h"

__thread const psi_stop *psi_thread_stop;

psi_status psi_check_stop(psi_error *err) {
    const psi_stop *stop = psi_thread_stop;
    if (!stop) return PSI_OK;
    if (stop->cancelled && __atomic_load_n(stop->cancelled, __ATOMIC_RELAXED))
        return psi_fail(err, PSI_ERR_IO, "the run was cancelled");
    if (!__atomic_load_n(&stop->failed, __ATOMIC_ACQUIRE)) return PSI_OK;
    *err = *stop->cause;
    return err->status;
}
