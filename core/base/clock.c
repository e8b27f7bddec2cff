#include "base/clock.h"

double psi_calendar(void) { return psi_clock(CLOCK_REALTIME); }
