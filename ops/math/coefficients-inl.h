// Written by scripts/fit_coefficients.py. Change that, not this.

// exp(x) = 1 + x + x^2 P(x). Error 3.1e-09.
OPNUM_INLINE auto expTail(SinglePrecision auto x) {
  return horner(x, 0x1.fffffcp-2, 0x1.555492p-3, 0x1.5558aep-5, 0x1.123984p-7, 0x1.6a4f2p-10);
}

// exp(x) = 1 + x + x^2 P(x). Error 3.7e-18.
OPNUM_INLINE auto expTail(DoublePrecision auto x) {
  return horner(x, 0x1.000000000000ap-1, 0x1.555555555550bp-3, 0x1.555555555079p-5,
                0x1.1111111124b13p-7, 0x1.6c16c1843e9d4p-10, 0x1.a01a0136d40dap-13,
                0x1.a01999f8f9ba9p-16, 0x1.71df0f45d7aaep-19, 0x1.28ad7500261a3p-22,
                0x1.ad9bf705c9bf1p-26);
}

// expm1(x) = x + x^2 P(x). Error 1.4e-08.
OPNUM_INLINE auto expm1Tail(SinglePrecision auto x) {
  return horner(x, 0x1.fffffep-2, 0x1.5554b4p-3, 0x1.5556f2p-5, 0x1.122544p-7, 0x1.6b9c54p-10);
}

// expm1(x) = x + x^2 P(x). Error 2.8e-19.
OPNUM_INLINE auto expm1Tail(DoublePrecision auto x) {
  return horner(x, 0x1p-1, 0x1.5555555555559p-3, 0x1.5555555555559p-5, 0x1.111111110f718p-7,
                0x1.6c16c16c16bffp-10, 0x1.a01a01af98427p-13, 0x1.a01a019c94a12p-16,
                0x1.71ddf93cb53f8p-19, 0x1.27e4fcd40fe36p-22, 0x1.af5d0a2ac4f5cp-26,
                0x1.1f3282cc6ac1fp-29);
}

// 2 atanh(s) = 2 s + s^3 P(s^2). Error 8.1e-10.
OPNUM_INLINE auto logTail(SinglePrecision auto x) {
  return horner(x, 0x1.55557ap-1, 0x1.995ed6p-2, 0x1.31e096p-2);
}

// 2 atanh(s) = 2 s + s^3 P(s^2). Error 1.2e-18.
OPNUM_INLINE auto logTail(DoublePrecision auto x) {
  return horner(x, 0x1.5555555555592p-1, 0x1.999999997ff25p-2, 0x1.24924941e0f5ap-2,
                0x1.c71c52141a37ep-3, 0x1.74663d1a1da79p-3, 0x1.39a1e0a6b41dfp-3,
                0x1.2f043194cc861p-3);
}

// 2 atanh(s) = 2 s + 2/3 s^3 + s^5 P(s^2). Error 8.5e-12.
OPNUM_INLINE auto logFarTail(SinglePrecision auto x) {
  return horner(x, 0x1.999ap-2, 0x1.24527ep-2, 0x1.dfa1b4p-3);
}

// 2 atanh(s) = 2 s + 2/3 s^3 + s^5 P(s^2). Error 7.6e-23.
OPNUM_INLINE auto logFarTail(DoublePrecision auto x) {
  return horner(x, 0x1.9999999999996p-2, 0x1.2492492492f51p-2, 0x1.c71c71c596899p-3,
                0x1.745d18295d36fp-3, 0x1.3b1364c66d686p-3, 0x1.11206fc49659cp-3,
                0x1.de3d529954e3cp-4, 0x1.eac6e7a8e7e72p-4);
}

// sin(r) = r + r^3 P(r^2), up to pi/2. Error 4.6e-10.
OPNUM_INLINE auto wideSinTail(SinglePrecision auto x) {
  return horner(x, -0x1.555556p-3, 0x1.111136p-7, -0x1.a023ccp-13, 0x1.72cdc8p-19, -0x1.b61f4cp-26);
}

// sin(r) = r + r^3 P(r^2), up to pi/2. Error 3.0e-19.
OPNUM_INLINE auto wideSinTail(DoublePrecision auto x) {
  return horner(x, -0x1.5555555555555p-3, 0x1.11111111110c8p-7, -0x1.a01a01a014d6fp-13,
                0x1.71de3a52a0af7p-19, -0x1.ae6454d471a4p-26, 0x1.6123cd05e1266p-33,
                -0x1.ae4383d9e703ep-41, 0x1.883290a6af577p-49);
}

// The same up to pi/4. Error 4.6e-09.
OPNUM_INLINE auto sinTail(SinglePrecision auto x) {
  return horner(x, -0x1.555544p-3, 0x1.1106aep-7, -0x1.990f92p-13);
}

// The same up to pi/4. Error 4.8e-18.
OPNUM_INLINE auto sinTail(DoublePrecision auto x) {
  return horner(x, -0x1.5555555555545p-3, 0x1.111111110f276p-7, -0x1.a01a019b4fefbp-13,
                0x1.71de34cef5bdbp-19, -0x1.ae5de198bfd98p-26, 0x1.5d6c71a8cbc4dp-33);
}

// cos(r) = 1 - r^2/2 + r^4 P(r^2), up to pi/4. Error 1.5e-10.
OPNUM_INLINE auto cosTail(SinglePrecision auto x) {
  return horner(x, 0x1.555548p-5, -0x1.6c0af4p-10, 0x1.999116p-16);
}

// cos(r) = 1 - r^2/2 + r^4 P(r^2), up to pi/4. Error 7.5e-20.
OPNUM_INLINE auto cosTail(DoublePrecision auto x) {
  return horner(x, 0x1.5555555555548p-5, -0x1.6c16c16c149a8p-10, 0x1.a01a019bef827p-16,
                -0x1.27e4f77ea2381p-22, 0x1.1ee98dd9c4667p-29, -0x1.8f7e375dc91a4p-37);
}

// atan(t) = t + t^3 P(t^2), up to 1. Error 1.7e-08.
OPNUM_INLINE auto atanTail(SinglePrecision auto x) {
  return horner(x, -0x1.5554dcp-2, 0x1.9978eep-3, -0x1.230ab2p-3, 0x1.b4dffep-4, -0x1.355464p-4,
                0x1.61f8bcp-5, -0x1.0c262ap-6, 0x1.7ec704p-9);
}

// atan(t) = t + t^3 P(t^2), up to 1. Error 4.7e-18.
OPNUM_INLINE auto atanTail(DoublePrecision auto x) {
  return horner(
      x, -0x1.5555555555526p-2, 0x1.99999999955a2p-3, -0x1.249249237f0fp-3, 0x1.c71c717fbf163p-4,
      -0x1.745d11ad5c85fp-4, 0x1.3b13668daba8cp-4, -0x1.110e50c1f1a1cp-4, 0x1.e1bba1ba0d54cp-5,
      -0x1.ae5e5db4851e2p-5, 0x1.82da8f55405adp-5, -0x1.59a33f05a1606p-5, 0x1.2c2ccf4305d8cp-5,
      -0x1.e9f50c87b1f23p-6, 0x1.68368976a371cp-6, -0x1.c783d56cc93c6p-7, 0x1.d7a7eea810291p-8,
      -0x1.7a279805ca9d3p-9, 0x1.b3e0f7a21d69cp-11, -0x1.3f1f9933d226ep-13, 0x1.bbc8bd7d6ffdp-17);
}

// asin(t) = t + t^3 P(t^2), up to 1/2. Error 4.9e-09.
OPNUM_INLINE auto asinTail(SinglePrecision auto x) {
  return horner(x, 0x1.5555c8p-3, 0x1.330204p-4, 0x1.747bb8p-5, 0x1.8c3e5p-6, 0x1.595c6p-5);
}

// asin(t) = t + t^3 P(t^2), up to 1/2. Error 1.5e-17.
OPNUM_INLINE auto asinTail(DoublePrecision auto x) {
  return horner(x, 0x1.555555555539p-3, 0x1.333333336e80fp-4, 0x1.6db6db427a507p-5,
                0x1.f1c72c38fa95ap-6, 0x1.6e89f4402ee9p-6, 0x1.1c6be1a4f2b9ep-6,
                0x1.c6fdc1cef18bbp-7, 0x1.8ec2fb9d16cb9p-7, 0x1.abcf6682d57c5p-8,
                0x1.3ff4a28f6420ap-6, -0x1.09d31cb8ec963p-6, 0x1.056d68703b981p-5);
}

// erf(t) = t + t P(t^2), up to 1. Error 1.4e-09.
OPNUM_INLINE auto erfExcess(SinglePrecision auto x) {
  return horner(x, 0x1.06eba8p-3, -0x1.81273ep-2, 0x1.ce2ce6p-4, -0x1.b7f71ap-6, 0x1.53f224p-8,
                -0x1.a3515ep-11, 0x1.4771fcp-14);
}

// erf(t) = t + t P(t^2), up to 1. Error 1.4e-17.
OPNUM_INLINE auto erfExcess(DoublePrecision auto x) {
  return horner(x, 0x1.06eba8214db68p-3, -0x1.812746b03799dp-2, 0x1.ce2f21a03f88ep-4,
                -0x1.b82ce311a7f9ep-6, 0x1.565bccee898bcp-8, -0x1.c02daea5f2344p-11,
                0x1.f9a2949f1e9c2p-14, -0x1.f4c807417d047p-17, 0x1.b969814349cc3p-20,
                -0x1.5b7f4b6854b45p-23, 0x1.d375cb04e08c9p-27, -0x1.a0e13896a501ep-31);
}

// log(erfc(t)), from 1 to 4. Error 1.0e-09.
OPNUM_INLINE auto logErfc(SinglePrecision auto x) {
  return horner(x, -0x1.72e674p-12, -0x1.2085b2p+0, -0x1.46c586p-1, -0x1.a60a66p-4, 0x1.6541c2p-6,
                -0x1.814bb4p-9, 0x1.852aa4p-13);
}

// (1 + 2t) exp(t^2) erfc(t) = 1 + P((t - c) / (t + c)), with c = 2 (float) or 4. Error 1.7e-08.
OPNUM_INLINE auto erfcxExcess(SinglePrecision auto x) {
  return horner(x, 0x1.1ba03ap-2, -0x1.7bf5ecp-4, -0x1.5408aap-3, 0x1.4ff9f6p-3, -0x1.bbfb84p-5,
                -0x1.06fb98p-7, 0x1.1a51e2p-7, 0x1.3da328p-10, -0x1.473bbep-10, -0x1.38f66p-12,
                0x1.e8143cp-15);
}

// (1 + 2t) exp(t^2) erfc(t) = 1 + P((t - c) / (t + c)), with c = 2 (float) or 4. Error 1.2e-17.
OPNUM_INLINE auto erfcxExcess(DoublePrecision auto x) {
  return horner(
      x, 0x1.dd2c8b74febf6p-3, -0x1.1df1ad154a296p-3, 0x1.f7f5df66fd8d8p-7, 0x1.16ecefcfa5d5p-4,
      -0x1.9ddb23c3e9062p-4, 0x1.7fee004dfab29p-4, -0x1.0fb06dfe52fc3p-4, 0x1.3079edf9a348ap-5,
      -0x1.0962388151caap-6, 0x1.49c671a200b35p-8, -0x1.8d4a9f4b17245p-11, -0x1.a1de8b30c8079p-13,
      0x1.3be0c8fbbdf96p-13, -0x1.996956f10f9f1p-16, -0x1.78a6eee035eep-17, 0x1.7fac0b1e982e9p-18,
      0x1.43f08cc5c2f92p-22, -0x1.bfd9085055f42p-21, 0x1.0ce6e13426cadp-24, 0x1.ec2d986e96f9dp-24,
      -0x1.0de98571ddb6ep-27, -0x1.cd0b95b2a3fp-27, -0x1.d86a1cb2a003fp-30);
}

// exp(t^2/2) erfc(t / sqrt(2)) / 2, up to 15. Error 1.7e-08.
OPNUM_INLINE auto scaledNormalTail(SinglePrecision auto x) {
  return horner(x, 0x1p-1, 0x1.c1149ep-2, 0x1.779ad2p-3, 0x1.4d428p-5, 0x1.0e1396p-8) /
         horner(x, 0x1p+0, 0x1.accc7ep+0, 0x1.340834p+0, 0x1.e12dacp-2, 0x1.a1b466p-4,
                0x1.527cacp-7);
}

// lgamma(a) = (a - 1/2) log(a) - a + log(2 pi)/2 + P(1/a^2) / a, from 8. Error 2.2e-18.
OPNUM_INLINE auto stirlingRemainder(DoublePrecision auto x) {
  return horner(x, 0x1.5555555555545p-4, -0x1.6c16c16b2d265p-9, 0x1.a019fa347279ap-11,
                -0x1.380d071128aebp-11, 0x1.b68cc37fa6abbp-11, -0x1.ac3e9bef26797p-10);
}

// 1 / gamma(1 + a) = 1 + a (1 - a) P(a), up to 1. Error 4.9e-18.
OPNUM_INLINE auto inverseGammaTail(DoublePrecision auto x) {
  return horner(x, 0x1.2788cfc6fb619p-1, -0x1.423382fda2136p-4, -0x1.ee3e777ab3352p-4,
                0x1.77cbd93728fd1p-5, 0x1.e1cc90222271cp-9, -0x1.85af9eeaee302p-8,
                0x1.4da8c5a2233d8p-10, 0x1.c3701399ee28ap-14, -0x1.c33a4eb219bb2p-14,
                0x1.5663aab7fd757p-16, 0x1.8a15b60854ebfp-22, -0x1.09b60496cd66ep-20,
                0x1.f1744bcea8daep-23, -0x1.d3022b4fe1e46p-26, 0x1.99431ac4ea94fp-30);
}

// digamma(a) = log(a) - 1 / (2a) + P(1/a^2) / a^2, from 8. Error 4.6e-18.
OPNUM_INLINE auto digammaRemainder(DoublePrecision auto x) {
  return horner(x, -0x1.5555555555555p-4, 0x1.111111110ce6fp-7, -0x1.041040e1e9391p-8,
                0x1.1110dc423e71p-8, -0x1.f054cf86e9271p-8, 0x1.55bdeb214b6fp-6,
                -0x1.22e480775e525p-4, 0x1.1304076a852aep-3);
}

// digamma(x) = (x - root) P(x - 3/2) / x, from 1 to 2. Error 4.6e-17.
OPNUM_INLINE auto digammaSlope(DoublePrecision auto x) {
  return horner(x, 0x1.6d3498ca56891p+0, 0x1.433082f05864bp-2, -0x1.0148eed6c7287p-4,
                0x1.25d9429f594f1p-6, -0x1.8417ed8d8ce5dp-8, 0x1.13f9ae1fdd722p-9,
                -0x1.996843b8aae1bp-11, 0x1.37928f21fd23cp-12, -0x1.e205f4446ac17p-14,
                0x1.78dc3e55d1228p-15, -0x1.28de303a6f881p-16, 0x1.d5b5a604eaa57p-18,
                -0x1.7052cddd93619p-19, 0x1.25e0b086d0d5fp-20, -0x1.15e81da8ed5fap-21,
                0x1.b45694fbcd85p-23, -0x1.df46c524457ffp-30);
}

// Temme's c_0(eta), for a from 50. Error 9.2e-18.
OPNUM_INLINE auto temme0(DoublePrecision auto x) {
  return horner(x, -0x1.5555555555555p-2, 0x1.5555555555555p-4, -0x1.e573ac901fa82p-7,
                0x1.2f684bda130d8p-10, 0x1.71de3a62e9082p-12, -0x1.76e06fe9819ecp-13,
                0x1.48c57ca1723f6p-15, -0x1.25539f766e1fbp-19, -0x1.f19d50d09d866p-20,
                0x1.bd7e11e71a7ebp-21, -0x1.7f4d20b031a4p-23, 0x1.792683fee5ea7p-28,
                0x1.ee10251536172p-27);
}

// Temme's c_1(eta), for a from 50. Error 5.2e-18.
OPNUM_INLINE auto temme1(DoublePrecision auto x) {
  return horner(x, -0x1.e573ac901e08bp-10, -0x1.c71c71c7243bp-9, 0x1.5ac056afca47ap-9,
                -0x1.0394f6e688ec8p-10, 0x1.af8345749ec9cp-13, -0x1.afa0efcabfaf3p-22,
                -0x1.2fa5cf30f7cb4p-16, 0x1.00bbd968f80bep-17, -0x1.b00937ef318e8p-20,
                -0x1.cf69a663bc185p-27, 0x1.178cf36fa0594p-23);
}

// Temme's c_2(eta), for a from 50. Error 1.5e-18.
OPNUM_INLINE auto temme2(DoublePrecision auto x) {
  return horner(x, 0x1.0ee643b992b0ap-8, -0x1.5f7268ed6acd9p-9, 0x1.948b0fb6c9ed5p-11,
                0x1.0db185c166693p-19, -0x1.c253c0528a267p-14, 0x1.bbf55e02009b5p-15,
                -0x1.ac503141502bbp-17, 0x1.da057dfa6b77p-26, 0x1.7b2f49bdefa8dp-20,
                -0x1.4342116c53bfp-21);
}

// Temme's c_3(eta), for a from 50. Error 9.7e-18.
OPNUM_INLINE auto temme3(DoublePrecision auto x) {
  return horner(x, 0x1.547d93a03cf4ep-11, 0x1.e13ce10c0aa2p-13, -0x1.ebfaf139dc4aap-12,
                0x1.18ba3fe519934p-12, -0x1.3d43f0779ec0bp-14, -0x1.2c3ff0a802f6dp-22,
                0x1.7ecfe44c594cp-17, -0x1.6de9f6ad170efp-18);
}

// Temme's c_4(eta), for a from 50. Error 2.3e-19.
OPNUM_INLINE auto temme4(DoublePrecision auto x) {
  return horner(x, -0x1.c3e0b0158425bp-11, 0x1.9b0ff723ffc12p-11, -0x1.3999da0ddfb87p-12,
                -0x1.8950a58380c3ep-20, 0x1.16b0e0e2c1ab2p-14, -0x1.4cb6ec7b5e456p-15,
                0x1.701feaf45edfep-17);
}

// Temme's c_5(eta), for a from 50. Error 1.3e-18.
OPNUM_INLINE auto temme5(DoublePrecision auto x) {
  return horner(x, -0x1.6128e39341ff6p-12, -0x1.24799452d47edp-14, 0x1.22dd85df4628cp-12,
                -0x1.a1c4d33cfba91p-13, 0x1.12a2c19ae5e28p-14);
}

// Temme's c_6(eta), for a from 50. Error 4.8e-18.
OPNUM_INLINE auto temme6(DoublePrecision auto x) {
  return horner(x, 0x1.16a331b3d13ap-11, -0x1.367907bb74619p-11, 0x1.119889f16f4edp-12,
                0x1.276b7d9bbd7c5p-18);
}

// Temme's c_7(eta), for a from 50. Error 1.3e-17.
OPNUM_INLINE auto temme7(DoublePrecision auto x) {
  return horner(x, 0x1.53b08905cbcbap-12, 0x1.2e31103daeba4p-14);
}

// Temme's c_8(eta), for a from 50. Error 3.7e-18.
OPNUM_INLINE auto temme8(DoublePrecision auto x) { return horner(x, -0x1.6852d83c8b0a6p-11); }
