/* A file that takes its name only once it is whole. A process writes one at a time. */
#pragma once

#include <limits.h>
#include <stdio.h>

typedef struct draft {
    FILE *file;
    char target[PATH_MAX];
} draft;

/* Each returns 0 or an errno. The file is for its owner alone, unless it replaces one that was
 * shared with a group and not with everyone. */
int open_draft(draft *d, const char *path);
/* Both close the file. */
int publish_draft(draft *d);
void discard_draft(draft *d);
