/* A count by DH-PSI (De Cristofaro, Gasti and Tsudik 2012). The server answers all the requests at
 * once and in another order. Both exponents are fresh, nothing is stored, and there is no header.
 */
#pragma once

#include "protocols/oprf_filter/oprf_filter.h"

PSI_MUST_USE psi_status psi_dh_count_serve(psi_run *run, psi_error *err);
PSI_MUST_USE psi_status psi_dh_count_query(psi_run *run, psi_error *err);
uint64_t psi_dh_count_memory(const psi_case *c, psi_role role);
psi_payload psi_dh_count_traffic(const psi_case *c);
