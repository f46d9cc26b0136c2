// SPDX-License-Identifier: MIT
#include "import/input/prefix.h"

#define LAYER_MAX 6

/*
 * d is a digit, _ a digit or a space, A and a a letter, f any fraction, z any offset from UTC, and
 * w a word.
 */
static const char *const clocks[] = {
	"dddd-dd-ddTdd:dd:ddfz", /* kubectl --timestamps, journalctl -o short-iso, rsyslog */
	"dddd-dd-dd dd:dd:ddfz",
	"dddd/dd/dd dd:dd:ddf",
	"dd:dd:ddf",
	"ddddddddddf",		      /* ts %.s, journalctl -o short-unix */
	"Aaa _d dd:dd:ddf",	      /* ts, journalctl, syslog */
	"Aaa dddd-dd-dd dd:dd:ddf w", /* journalctl -o short-full */
};

static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static const char *skip_digits(const char *text)
{
	while (is_digit(*text))
		text++;
	return text;
}

static const char *skip_zone(const char *text)
{

	if (*text == 'Z')
		return text + 1;
	if ((*text == '+' || *text == '-') && is_digit(text[1])) {
		text = skip_digits(text + 1);
		return *text == ':' && is_digit(text[1]) ? skip_digits(text + 1) : text;
	}
	if (at_word_end(scan_text(text, " UTC")))
		return text + strlen(" UTC");
	return text;
}

static bool fits(char c, char sign)
{
	switch (sign) {
	case 'd':
		return is_digit(c);
	case '_':
		return is_digit(c) || c == ' ';
	case 'A':
		return c >= 'A' && c <= 'Z';
	case 'a':
		return c >= 'a' && c <= 'z';
	default:
		return c == sign;
	}
}

static const char *scan_pattern(const char *text, const char *pattern)
{
	for (; text && *pattern; pattern++) {
		if (*pattern == 'z')
			text = skip_zone(text);
		else if (*pattern == 'w')
			text = strchrnul(text, ' ');
		else if (*pattern != 'f')
			text = fits(*text, *pattern) ? text + 1 : NULL;
		else if ((*text == '.' || *text == ',') && is_digit(text[1]))
			text = skip_digits(text + 1);
	}
	return text;
}

static const char *scan_clock(const char *text)
{
	/* This much rules out a hex dump and most words at once. */
	if (!text[0] || !text[1] || !text[2])
		return NULL;
	if (is_digit(*text) ? !is_digit(text[1]) || text[3] == ' ' : text[3] != ' ')
		return NULL;
	for_each(clock, clocks, ARRAY_SIZE(clocks)) {
		const char *end = scan_pattern(text, *clock);

		if (end)
			return end;
	}
	return NULL;
}

/* After the bracket, as dmesg and dmesg -T print it. */
static const char *scan_kernel_clock(const char *text)
{
	const char *seconds = text + strspn(text, " "), *point = skip_digits(seconds);

	if (point > seconds && *point == '.')
		return scan_pattern(point, "f]");
	return scan_pattern(text, "Aaa Aaa _d dd:dd:dd dddd]");
}

size_t prefix_host_length(const char *text)
{
	const char *end = text;

	while (is_digit(*end) || ((*end | 0x20) >= 'a' && (*end | 0x20) <= 'z') || *end == '-' ||
	       *end == '.' || *end == '_')
		end++;
	return end - text;
}

/* The prefix that was put on last is that of the program that gathered the lines. */
static void set_label(struct prefix *prefix, const char *label, size_t length, enum label_kind kind)
{
	if (prefix->label)
		return;
	prefix->label = label;
	prefix->label_length = length;
	prefix->kind = kind;
}

/* "kernel:" or "NAME[PID]:" */
static const char *scan_tag(const char *text)
{
	uint32_t pid;

	if (scan_text(text, "kernel:"))
		return text + strlen("kernel:");
	return scan_text(scan_uint(scan_text(text + strcspn(text, " [:"), "["), &pid), "]:");
}

/* What syslog and journalctl put after the time: the host, unless it is left out, and a tag. */
static const char *scan_journal(const char *text, struct prefix *prefix)
{
	size_t length = prefix_host_length(text);
	const char *end = length ? scan_tag(text) : NULL;

	if (!end && length && text[length] == ' ' && prefix_host_length(text + length + 1)) {
		end = scan_tag(text + length + 1);
		if (at_word_end(end) && !prefix->label) {
			set_label(prefix, text, length, LABEL_HOST);
			prefix->is_journal = true;
		}
	}
	if (!at_word_end(end))
		return NULL;
	prefix->from_kernel |= end[-2] != ']';
	return end;
}

static const char *scan_time(const char *text, struct prefix *prefix)
{
	const char *end = *text == '[' ? scan_kernel_clock(text + 1) : NULL, *further;

	if (end)
		prefix->from_kernel = true;
	else if (*text == '[')
		end = scan_text(scan_clock(text + 1), "]");
	else
		end = scan_clock(text);
	if (scan_text(end, ":"))
		end++;
	if (!at_word_end(end))
		return NULL;
	if (!*end)
		return end;
	/* A container's log on its node says which stream the line is from. */
	further = scan_text(end, " stdout F");
	if (!further)
		further = scan_text(end, " stderr F");
	if (!further)
		further = scan_journal(end + 1, prefix);
	return further ? further : end;
}

/* After the bracket: kubectl --prefix, mpirun --tag-output, and PyTorch's mark of a rank. */
static const char *scan_bracketed(const char *text, struct prefix *prefix)
{
	const char *name = scan_text(text, "pod/"), *end;
	uint32_t job, rank = 0;

	if (name && (end = scan_until(name, "]"))) {
		set_label(prefix, name, prefix_host_length(name), LABEL_HOST);
		return end;
	}
	name = scan_text(scan_uint(text, &job), ",");
	end = scan_uint(name, &rank);
	if (scan_text(end, "]<stdout>:") || scan_text(end, "]<stderr>:")) {
		set_label(prefix, name, end - name, LABEL_TASK);
		end += strlen("]<stdout>:");
	} else {
		end = scan_text(scan_uint(scan_text(text, "rank"), &rank), "]:");
	}
	prefix->has_rank |= end != NULL;
	return end;
}

/* After the parenthesis: Ray and vLLM put "(Worker pid=12)" before each line of a worker's. */
static const char *scan_worker(const char *text)
{
	const char *end = scan_until(text, "pid=");
	uint32_t pid;

	if (!end || memchr(text, ')', end - text))
		return NULL;
	end = scan_until(scan_uint(end, &pid), ")");
	return at_word_end(end) ? end : NULL;
}

void prefix_strip(struct line *line, struct prefix *prefix)
{
	for (int layer = 0; layer < LAYER_MAX; layer++) {
		const char *start = line_start(line), *end = scan_time(start, prefix);

		if (!end && *start == '[')
			end = scan_bracketed(start + 1, prefix);
		if (!end && *start == '(')
			end = scan_worker(start + 1);
		if (!end)
			return;
		line_skip_to(line, end + (*end == ' '));
	}
}
