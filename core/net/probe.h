/* Measuring a link: its round trip, and its rate in each direction. */
#pragma once

#include "net/channel.h"
#include "net/link.h"

/* The client asks for transfers and times them. The server obliges until the client has enough. */
PSI_MUST_USE psi_status psi_probe_measure(psi_channel *ch, psi_link *out, psi_error *err);
PSI_MUST_USE psi_status psi_probe_answer(psi_channel *ch, psi_error *err);
