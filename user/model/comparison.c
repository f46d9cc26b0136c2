// SPDX-License-Identifier: MIT
#include "model/comparison.h"

WORDS(trend_words, [TREND_WORSE] = "worse", [TREND_BETTER] = "better", [TREND_CHANGED] = "changed",
      [TREND_UNKNOWN] = "unknown");

void comparison_release(struct comparison *comparison)
{
	pool_release(&comparison->pool);
	*comparison = (struct comparison){};
}
