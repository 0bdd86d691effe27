#define PACKET_BYTES 31
#define MAX_STEP_CYCLES 3
#define MAX_FULL_EVENTS 30
#include "driver.h"
