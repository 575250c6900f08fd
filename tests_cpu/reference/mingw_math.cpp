// MinGW's long double functions lose too many digits to be references: for large angles, and near
// 0 and 1. These take their place, from quadruple precision.

#ifdef _WIN32
#include <quadmath.h>

#define OPNUM_REAL(name) \
  long double name##l(long double x) { return name##q(x); }
#define OPNUM_COMPLEX(name) \
  __complex__ long double name##l(__complex__ long double z) { return name##q(z); }

extern "C" {

OPNUM_REAL(sin)
OPNUM_REAL(cos)
OPNUM_REAL(tan)
OPNUM_REAL(acos)
OPNUM_REAL(acosh)
OPNUM_REAL(lgamma)
OPNUM_COMPLEX(cexp)
OPNUM_COMPLEX(clog)
OPNUM_COMPLEX(csin)
OPNUM_COMPLEX(ccos)
OPNUM_COMPLEX(ctan)
OPNUM_COMPLEX(csinh)
OPNUM_COMPLEX(ccosh)
OPNUM_COMPLEX(ctanh)
OPNUM_COMPLEX(casin)
OPNUM_COMPLEX(cacos)
OPNUM_COMPLEX(catan)
OPNUM_COMPLEX(casinh)
OPNUM_COMPLEX(cacosh)
OPNUM_COMPLEX(catanh)

}  // extern "C"
#endif
