/* One descriptor for a file, however many of a server's runs read it at once. */
#pragma once

/* Takes over a descriptor that is open for reading, and gives one for the same file, whose position
 * is not the caller's own. */
int psi_share_file(int descriptor);
/* Closes it, once its last reader has. */
void psi_close_shared_file(int descriptor);
