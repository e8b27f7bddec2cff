/* The parameter sets of Cong et al. 2021, under the names that their library, APSI, gives them.
 * Primes of over 50 bits are split again, into primes with the same bits in all. */
#include "protocols/he/plan.h"

/* clang-format off */
#define LARGE(bundles) {{8192, 4079617, 168, 50}, 3, 5, bundles, 0, 1304, 44, \
                        .sources = {1, 3, 11, 18, 45, 225}}
#define LARGE_FOR_ONE  {{8192, 1785857, 168, 50}, 1, 4, 1, 0, 782, 26, .sources = {1, 5, 8, 27, 135}}
#define WIDE(bundles)  {{8192, 1785857, 136, 24}, 3, 4, bundles, 0, 98, 8, .sources = {1, 3, 4, 9, 27}}
#define TEN(t) t##0, t##1, t##2, t##3, t##4, t##5, t##6, t##7, t##8, t##9

#define SETS(SET) \
    SET("1M-1", {{2048, 65537, 48, 0}, 1, 5, 1, 0, 55, 55, .sources = {1, 2, 3, 4, 5, 6, 7, 8, 9, \
        TEN(1), TEN(2), TEN(3), TEN(4), 50, 51, 52, 53, 54, 55}}) \
    SET("1M-1024-cmp", {{4096, 40961, 72, 32}, 3, 6, 3, 0, 101, 101, .sources = {1, 3, 4, 5, 8, 14, \
        20, 26, 32, 38, 44, 47, 48, 49, 51, 52}}) \
    SET("1M-1024-com", {{4096, 188417, 84, 25}, 3, 5, 2, 0, 125, 5, .sources = {1, 2, 3, 4, 5, 6, \
        18, 30, 42, 54, 60}}) \
    SET("1M-2048-cmp", {{4096, 40961, 72, 32}, 3, 6, 5, 0, 72, 72, .sources = {1, 3, 4, 9, 11, 16, \
        20, 25, 27, 32, 33, 35, 36}}) \
    SET("1M-2048-com", {{4096, 65537, 78, 30}, 3, 6, 5, 0, 125, 5, .sources = {1, 2, 3, 4, 5, 6, \
        18, 30, 42, 54, 60}}) \
    SET("1M-4096-cmp", {{4096, 65537, 78, 30}, 3, 5, 8, 0, 40, 40, .sources = {1, 3, 4, 9, 11, 16, \
        17, 19, 20}}) \
    SET("1M-4096-com", {{8192, 65537, 112, 30}, 3, 6, 5, 0, 98, 8, .sources = {1, 3, 4, 9, 27}}) \
    SET("1M-5535", WIDE(4)) \
    SET("1M-11041", WIDE(8)) \
    SET("16M-1", LARGE_FOR_ONE) \
    SET("16M-1024", LARGE(1)) \
    SET("16M-2048", LARGE(2)) \
    SET("16M-4096", LARGE(4)) \
    SET("16M-5535", LARGE(5)) \
    SET("16M-11041", LARGE(10)) \
    SET("1M-1-32", {{8192, 65537, 104, 48}, 1, 5, 1, 0, 228, 228, .sources = {1, 3, 8, 19, 33, 39, \
        92, 102}}) \
    SET("1M-4096-32", {{8192, 1785857, 160, 48}, 3, 5, 4, 0, 770, 26, .sources = {1, 5, 8, 27, 135}}) \
    SET("1M-256-288", {{4096, 188417, 80, 24}, 3, 6, 1, 0, 512, 512, .sources = {1, 3, 4, 6, 10, 13, \
        15, 21, 29, 37, 45, 53, 61, 69, 75, 77, 80, 84, 86, 87, 89, 90, 181, 183, 188, 190, 195, \
        197, 206, 213, 214, 222, 230, 238, 246, 254, 261, 337, 338, 345, 353, 361, 370, 372, 377, \
        379, 384, 386, 477, 479, 486, 487, 495, 503, 511}})
/* clang-format on */

#define NAME(name, ...) name,
#define PLAN(name, ...) __VA_ARGS__,

const char *const psi_he_named_sets[] = {"auto", SETS(NAME) NULL};

void psi_he_named_plan(psi_he_plan *out, size_t named) {
    static const psi_he_plan plans[] = {SETS(PLAN)};
    *out = plans[named - 1];
}
