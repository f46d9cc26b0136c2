// SPDX-License-Identifier: MIT
#include <sys/param.h>

#include "report/html/plot.h"
#include "report/label.h"

/* In pixels: the area of the line, and the margins that hold the scales. */
#define WIDTH 520
#define HEIGHT 130
#define LEFT 88
#define TOP 12
#define BOTTOM 24

struct scale {
	double seconds, gbps;
};

static double x_of(struct scale scale, double seconds)
{
	return LEFT + WIDTH * seconds / scale.seconds;
}

static double y_of(struct scale scale, double gbps)
{
	return TOP + HEIGHT * (1 - gbps / scale.gbps);
}

static void put_label(struct sheet *sheet, double x, double y, const char *text)
{
	fprintf(sheet->out,
		"<text class=\"quiet\" x=\"%.0f\" y=\"%.0f\" text-anchor=\"end\">%s</text>", x, y,
		text);
}

/* The scale starts at zero, so that a dip looks as deep as it is. */
void plot_soak(struct sheet *sheet, const struct soak *soak)
{
	size_t count = soak_interval_count(soak);
	struct scale scale = { 1e-3, 1e-3 };

	for_each(interval, soak->intervals, count) {
		scale.seconds = MAX(scale.seconds, interval->start + interval->seconds);
		scale.gbps = MAX(scale.gbps, interval->gbps);
	}
	fprintf(sheet->out,
		"<svg class=\"plot\" viewBox=\"0 0 %d %d\" width=\"%d\" role=\"img\" "
		"aria-label=\"The bandwidth of all flows together, over time\">\n"
		"<path class=\"link\" d=\"M%d %dv%dh%d\"/>\n<polyline points=\"",
		LEFT + WIDTH + TOP, TOP + HEIGHT + BOTTOM, LEFT + WIDTH + TOP, LEFT, TOP, HEIGHT,
		WIDTH);
	for_each(interval, soak->intervals, count)
		fprintf(sheet->out, "%.1f,%.1f %.1f,%.1f ", x_of(scale, interval->start),
			y_of(scale, interval->gbps),
			x_of(scale, interval->start + interval->seconds),
			y_of(scale, interval->gbps));
	fputs("\"/>\n", sheet->out);
	for_each(interval, soak->intervals, count)
		if (interval->link_errors)
			fprintf(sheet->out,
				"<circle cx=\"%.1f\" cy=\"%.1f\" r=\"4\"><title>Link errors: %u</title></circle>",
				x_of(scale, interval->start + interval->seconds / 2),
				y_of(scale, interval->gbps), interval->link_errors);
	put_label(sheet, LEFT - 6, TOP + 4,
		  sheet_printf(sheet, "%s GB/s", label_range(sheet, scale.gbps, scale.gbps)));
	put_label(sheet, LEFT - 6, TOP + HEIGHT + 4, "0");
	put_label(sheet, LEFT + WIDTH, TOP + HEIGHT + 18,
		  sheet_printf(sheet, "%.1f s", scale.seconds));
	fputs("\n</svg>\n", sheet->out);
}
