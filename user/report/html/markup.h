/* SPDX-License-Identifier: MIT */
/* The medium of the HTML page. */
#pragma once

#include "report/sheet.h"

/* The second is for a part of a section, and has smaller headings. */
extern const struct medium markup_medium, markup_inner_medium;

/* @text made safe for an element or a quoted attribute. All text goes through it. */
const char *markup_escape(struct sheet *sheet, const char *text);

const char *markup_tone(enum tone tone);

/* Writes @text, as a link to that anchor unless @link is NULL. */
void markup_linked(struct sheet *sheet, const char *text, const char *link);

/* Writes <@tag>, with the cell's tone as its class and its text inside. */
void markup_element(struct sheet *sheet, const char *tag, struct cell cell);
