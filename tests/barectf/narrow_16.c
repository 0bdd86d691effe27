#define MAX_STEP_CYCLES 400
#define MAX_FULL_EVENTS 60
#include "driver.h"
