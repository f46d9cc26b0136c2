/* SPDX-License-Identifier: MIT */
/* How reports name devices and links. The strings live as long as the sheet. */
#pragma once

#include "report/sheet.h"

/* "GPU3", "host", "mlx5_3", or else the device's address. */
const char *label_end(struct sheet *sheet, const struct endpoint *end);

/* "GPU0 -> GPU1", with an arrow if the sheet has one. */
const char *label_flow(struct sheet *sheet, const char *from, const char *to);

const char *label_address(const struct sheet *sheet, const char *id);

/* The address, then "!1,3" if problems or warnings 1 and 3 name it. */
struct cell label_marked(struct sheet *sheet, const char *id);

/* Those marks alone; empty if there are none. */
struct cell label_marks(struct sheet *sheet, const char *id);

/* Where the page has the finding with that number. */
const char *label_finding_anchor(struct sheet *sheet, size_t number);

/* "1. acs-redirect", leading to that finding. */
struct cell label_finding(struct sheet *sheet, size_t number);

/* Explains the marks that any of @ids carries. */
void label_marks_legend(struct sheet *sheet, struct legend *legend, const struct strings *ids);

/* What a function that is no GPU does in the tree: "root port", "switch", "adapter". */
const char *label_role(const struct function *fn);

/*
 * The part of its name that tells the product, else its IDs, else NULL. One of the two may be NULL.
 */
const char *label_product(struct sheet *sheet, const struct function *fn, const struct gpu *gpu);

/* "Gen3 x16"; NULL if nothing of it is known. */
const char *label_link(struct sheet *sheet, struct link link);

/* "11.8-13.1", or one number where both round to it. */
const char *label_range(struct sheet *sheet, double low, double high);

/* The same, rounded outwards to two digits: the link model knows no more. */
const char *label_expected(struct sheet *sheet, double low, double high);

/* An adapter's interface, with the rate of its port or the state of one that is not up; or NULL. */
const char *label_port(struct sheet *sheet, const struct function *fn);
enum tone severity_tone(enum severity severity);
enum tone status_tone(enum exit_status status);
