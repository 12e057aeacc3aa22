/* OpenAirInterface includes the header by this path too. */
#include "../../time_meas.h"
