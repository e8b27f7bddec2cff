/* A plugin for qemu-user that prints how many instructions the guest ran. Debian ships no header
 * for plugins, so this declares what it uses of version 1 of their interface. */
#include <inttypes.h>
#include <stdio.h>

struct qemu_plugin_tb;
typedef void translated_callback(uint64_t id, struct qemu_plugin_tb *block);
typedef void executed_callback(unsigned thread, void *context);
typedef void exit_callback(uint64_t id, void *context);

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, translated_callback *callback);
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_plugin_tb *block, executed_callback *callback,
                                          int flags, void *context);
void qemu_plugin_register_atexit_cb(uint64_t id, exit_callback *callback, void *context);
size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *block);
int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv);

int qemu_plugin_version = 1;

enum { READS_NO_REGISTERS = 0, THREADS = 256, LONGEST_BLOCK = 512 };

/* A count for each thread spares an atomic addition in every block. */
static uint64_t counts[THREADS];

/* A callback's context is a pointer, so a block's length travels as a place in this. */
static char ruler[LONGEST_BLOCK + 1];

static void executed(unsigned thread, void *length) {
    counts[thread % THREADS] += (uint64_t)((char *)length - ruler);
}

static void translated(uint64_t id, struct qemu_plugin_tb *block) {
    (void)id;
    qemu_plugin_register_vcpu_tb_exec_cb(block, executed, READS_NO_REGISTERS,
                                         ruler + qemu_plugin_tb_n_insns(block));
}

static void report(uint64_t id, void *context) {
    (void)id;
    (void)context;
    uint64_t total = 0;
    for (size_t i = 0; i < THREADS; i++) total += counts[i];
    (void)fprintf(stderr, "guest instructions: %" PRIu64 "\n", total);
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv) {
    (void)info;
    (void)argc;
    (void)argv;
    qemu_plugin_register_vcpu_tb_trans_cb(id, translated);
    qemu_plugin_register_atexit_cb(id, report, NULL);
    return 0;
}
