#define MAX_STEP_CYCLES 20000000
#define MAX_FULL_EVENTS 60
#include "driver.h"
