/* The AES S-box as Boyar and Peralta's circuit, in Calik's form of 113 gates, 32 of them AND.
 * The bitsliced cipher and the garbled circuit both expand this list.
 *
 * It reads u0 (the top bit) to u7 and defines s0 (the top bit) to s7. It leaves out the final XOR
 * with PSI_SBOX_CONSTANT, which passes unchanged through ShiftRows and MixColumns and so can be
 * folded into the next round key. */
#pragma once

enum { PSI_SBOX_CONSTANT = 0x63 };

/* clang-format off */
#define PSI_SBOX_GATES(XOR, AND) \
    /* Into the tower field GF(16)^2. */ \
    XOR(y14, u3, u5)     XOR(y13, u0, u6)     XOR(y9, u0, u3)      XOR(y8, u0, u5) \
    XOR(t0, u1, u2)      XOR(y1, t0, u7)      XOR(y4, y1, u3)      XOR(y12, y13, y14) \
    XOR(y2, y1, u0)      XOR(y5, y1, u6)      XOR(y3, y5, y8)      XOR(t1, u4, y12) \
    XOR(y15, t1, u5)     XOR(y20, t1, u1)     XOR(y6, y15, u7)     XOR(y10, y15, t0) \
    XOR(y11, y20, y9)    XOR(y7, u7, y11)     XOR(y17, y10, y11)   XOR(y19, y10, y8) \
    XOR(y16, t0, y11)    XOR(y21, y13, y16)   XOR(y18, u0, y16) \
    /* The norm, an element of GF(16). */ \
    AND(t2, y12, y15)    AND(t3, y3, y6)      XOR(t4, t3, t2)      AND(t5, y4, u7) \
    XOR(t6, t5, t2)      AND(t7, y13, y16)    AND(t8, y5, y1)      XOR(t9, t8, t7) \
    AND(t10, y2, y7)     XOR(t11, t10, t7)    AND(t12, y9, y11)    AND(t13, y14, y17) \
    XOR(t14, t13, t12)   AND(t15, y8, y10)    XOR(t16, t15, t12)   XOR(t17, t4, y20) \
    XOR(t18, t6, t16)    XOR(t19, t9, t14)    XOR(t20, t11, t16)   XOR(t21, t17, t14) \
    XOR(t22, t18, y19)   XOR(t23, t19, y21)   XOR(t24, t20, y18) \
    /* Its inverse. */ \
    XOR(t25, t21, t22)   AND(t26, t21, t23)   XOR(t27, t24, t26)   AND(t28, t25, t27) \
    XOR(t29, t28, t22)   XOR(t30, t23, t24)   XOR(t31, t22, t26)   AND(t32, t31, t30) \
    XOR(t33, t32, t24)   XOR(t34, t23, t33)   XOR(t35, t27, t33)   AND(t36, t24, t35) \
    XOR(t37, t36, t34)   XOR(t38, t27, t36)   AND(t39, t29, t38)   XOR(t40, t25, t39) \
    /* The inverse in GF(256). */ \
    XOR(t41, t40, t37)   XOR(t42, t29, t33)   XOR(t43, t29, t40)   XOR(t44, t33, t37) \
    XOR(t45, t42, t41)   AND(z0, t44, y15)    AND(z1, t37, y6)     AND(z2, t33, u7) \
    AND(z3, t43, y16)    AND(z4, t40, y1)     AND(z5, t29, y7)     AND(z6, t42, y11) \
    AND(z7, t45, y17)    AND(z8, t41, y10)    AND(z9, t44, y12)    AND(z10, t37, y3) \
    AND(z11, t33, y4)    AND(z12, t43, y13)   AND(z13, t40, y5)    AND(z14, t29, y2) \
    AND(z15, t42, y9)    AND(z16, t45, y14)   AND(z17, t41, y8) \
    /* Back out of the tower field, through the affine map's matrix. */ \
    XOR(c1, z15, z16)    XOR(c2, z10, c1)     XOR(c3, z9, c2)      XOR(c4, z0, z2) \
    XOR(c5, z1, z0)      XOR(c6, z3, z4)      XOR(c7, z12, c4)     XOR(c8, z7, c6) \
    XOR(c9, z8, c7)      XOR(c10, c8, c9)     XOR(c11, c6, c5)     XOR(c12, z3, z5) \
    XOR(c13, z13, c1)    XOR(c14, c4, c12)    XOR(s3, c3, c11)     XOR(c16, z6, c8) \
    XOR(c17, z14, c10)   XOR(c18, c13, c14)   XOR(s7, z12, c18)    XOR(c20, z15, c16) \
    XOR(c21, c2, z11)    XOR(s0, c3, c16)     XOR(s6, c10, c18)    XOR(s4, c14, s3) \
    XOR(s1, s3, c16)     XOR(c26, c17, c20)   XOR(s2, c26, z17)    XOR(s5, c21, c17)
/* clang-format on */
