#pragma once

#include <cub/algorithms.h>
