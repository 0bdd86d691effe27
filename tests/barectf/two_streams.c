#define STREAMS 2
#define MAX_FULL_EVENTS 60
#include "driver.h"
