// SPDX-License-Identifier: MIT
#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/text.h"
#include "cli/options.h"

#define TIMEOUT_DEFAULT 60
#define SECONDS_MAX 86400

const char options_help[] =
	"Usage: gpupeer-diagnose [OPTION...]\n"
	"Tell whether peer-to-peer works between NVIDIA GPUs, what is in the way, and the\n"
	"smallest safe fix. No setting is changed.\n"
	"\n"
	"This machine (by default: registers, the driver's answers and a verified test):\n"
	"  --passive          move no data and create no CUDA context\n"
	"  --full             add latency, the staged baseline, simultaneous flows, flags\n"
	"                     after data, and memory shared between processes\n"
	"  --duration SECONDS then soak all pairs together, checking every byte\n"
	"  --force            also test busy GPUs and pairs that look dangerous\n"
	"  --gpus LIST        test only these GPUs, such as 0,1,4\n"
	"  --flows LIST       run these flows at once, such as 0:1,2:3\n"
	"  --timeout SECONDS  the longest wait for one step of the driver (60)\n"
	"  --load             load the gpupeer module first\n"
	"\n"
	"Files, without looking at this machine:\n"
	"  --from FILE        diagnose lspci output, a bug report, pasted test output or\n"
	"                     a saved report; repeat it to join several; - is stdin\n"
	"  --host LIST        of several hosts in those files, read only these, as one\n"
	"  --compare FILE...  show how saved reports differ\n"
	"\n"
	"Output:\n"
	"  --explain A B      walk the pair from A to B, hop by hop\n"
	"  --brief            only the answer, and a line for each problem and warning\n"
	"  --json             the report as JSON\n"
	"  --save FILE        also write the JSON report to FILE\n"
	"  --html FILE        also write one page with the topology drawn\n"
	"  --prometheus FILE  also write metrics for node_exporter\n"
	"  --expect FILE      make any regression from this saved report a problem\n"
	"  --require LIST     make a shortfall a problem: gpus=N, adapters=N,\n"
	"                     nvswitches=N, nvlinks=N (of each GPU), p2p (every pair),\n"
	"                     storage (the routes of NVMe drives count)\n"
	"  --help, --version\n"
	"\n"
	"Acting on it:\n"
	"  --fix FORM         print only the fix, as one script: setpci, undo, grub,\n"
	"                     grubby or systemd\n"
	"  --assume LIST      diagnose the machine as it would be: fix, guests,\n"
	"                     no-guests, iommu=off, iommu=pt, iommu=on\n"
	"  --pick N           print only the environment that selects the best N GPUs\n"
	"\n"
	"GPUs are numbered in PCI order, as nvidia-smi does; a PCI address works too.\n"
	"Exit status: 0 good, 1 a problem, 2 bad usage or input, 3 could not tell.\n";

enum key {
	KEY_OPERAND = 1, /* what getopt gives an argument that is no option */
	KEY_PASSIVE,
	KEY_FULL,
	KEY_FORCE,
	KEY_GPUS,
	KEY_FLOWS,
	KEY_TIMEOUT,
	KEY_DURATION,
	KEY_LOAD,
	KEY_FROM,
	KEY_HOST,
	KEY_COMPARE,
	KEY_EXPLAIN,
	KEY_BRIEF,
	KEY_JSON,
	KEY_SAVE,
	KEY_HTML,
	KEY_PROMETHEUS,
	KEY_EXPECT,
	KEY_REQUIRE,
	KEY_FIX,
	KEY_ASSUME,
	KEY_PICK,
	KEY_HELP,
	KEY_VERSION,
};

#define BIT(key) (1U << (key))
#define TESTING (BIT(KEY_FULL) | BIT(KEY_FORCE) | BIT(KEY_FLOWS) | BIT(KEY_DURATION))
#define LIVE (TESTING | BIT(KEY_GPUS) | BIT(KEY_LOAD))

static const struct option table[] = {
	{ "passive", no_argument, NULL, KEY_PASSIVE },
	{ "full", no_argument, NULL, KEY_FULL },
	{ "force", no_argument, NULL, KEY_FORCE },
	{ "gpus", required_argument, NULL, KEY_GPUS },
	{ "flows", required_argument, NULL, KEY_FLOWS },
	{ "timeout", required_argument, NULL, KEY_TIMEOUT },
	{ "duration", required_argument, NULL, KEY_DURATION },
	{ "load", no_argument, NULL, KEY_LOAD },
	{ "from", required_argument, NULL, KEY_FROM },
	{ "host", required_argument, NULL, KEY_HOST },
	{ "compare", required_argument, NULL, KEY_COMPARE },
	{ "explain", required_argument, NULL, KEY_EXPLAIN },
	{ "brief", no_argument, NULL, KEY_BRIEF },
	{ "json", no_argument, NULL, KEY_JSON },
	{ "save", required_argument, NULL, KEY_SAVE },
	{ "html", required_argument, NULL, KEY_HTML },
	{ "prometheus", required_argument, NULL, KEY_PROMETHEUS },
	{ "expect", required_argument, NULL, KEY_EXPECT },
	{ "require", required_argument, NULL, KEY_REQUIRE },
	{ "fix", required_argument, NULL, KEY_FIX },
	{ "assume", required_argument, NULL, KEY_ASSUME },
	{ "pick", required_argument, NULL, KEY_PICK },
	{ "help", no_argument, NULL, KEY_HELP },
	{ "version", no_argument, NULL, KEY_VERSION },
	{},
};

/* The options that each one rules out. */
static const unsigned int excludes[KEY_VERSION + 1] = {
	[KEY_PASSIVE] = TESTING,
	[KEY_FROM] = LIVE,
	[KEY_COMPARE] = ~(BIT(KEY_OPERAND) | BIT(KEY_COMPARE) | BIT(KEY_JSON) | BIT(KEY_HTML)),
	[KEY_EXPLAIN] = BIT(KEY_BRIEF) | BIT(KEY_JSON),
	[KEY_BRIEF] = BIT(KEY_JSON),
	[KEY_FIX] = BIT(KEY_EXPLAIN) | BIT(KEY_BRIEF) | BIT(KEY_JSON) | BIT(KEY_PICK),
	[KEY_ASSUME] = BIT(KEY_PROMETHEUS),
	[KEY_PICK] = BIT(KEY_EXPLAIN) | BIT(KEY_BRIEF) | BIT(KEY_JSON),
};

static const char *name_of(int key)
{
	return table[key - KEY_PASSIVE].name;
}

static int take_seconds(double *seconds, enum key key, const char *text, struct error *error)
{
	char *end;

	*seconds = strtod(text, &end);
	if (*end || !(*seconds > 0 && *seconds <= SECONDS_MAX))
		return error_set(error, EINVAL,
				 "--%s takes seconds, above 0 and up to %d, not '%s'", name_of(key),
				 SECONDS_MAX, text);
	return 0;
}

static bool take_requirement(struct requirements *required, const char *item)
{
	const struct {
		const char *key;
		uint32_t *count;
	} counts[] = {
		{ "gpus=", &required->gpus },
		{ "adapters=", &required->adapters },
		{ "nvswitches=", &required->nvswitches },
		{ "nvlinks=", &required->nvlinks },
	};

	for_each(each, counts, ARRAY_SIZE(counts)) {
		const char *digits = text_after(item, each->key);

		if (digits && *digits && strlen(digits) <= 5 &&
		    !digits[strspn(digits, "0123456789")]) {
			*each->count = strtoul(digits, NULL, 10);
			return true;
		}
	}
	required->p2p |= streq(item, "p2p");
	required->storage |= streq(item, "storage");
	return streq(item, "p2p") || streq(item, "storage");
}

static int take_requirements(struct options *options, struct pool *pool, struct error *error)
{
	char *rest = options->require ? pool_printf(pool, "%s", options->require) : NULL;

	while (rest) {
		const char *item = strsep(&rest, ",");

		item += strspn(item, " ");
		if (!take_requirement(&options->required, item))
			return error_set(
				error, EINVAL,
				"--require takes gpus=N, adapters=N, nvswitches=N, nvlinks=N, p2p and storage, joined by commas, not '%s'",
				item);
	}
	return 0;
}

static int take_form(struct options *options, const char *text, struct error *error)
{
	int form = word_find(&fix_form_words, text);

	if (options->fix)
		return error_set(error, EINVAL, "--fix is given twice");
	if (form <= FORM_NONE)
		return error_set(error, EINVAL,
				 "--fix takes setpci, undo, grub, grubby or systemd, not '%s'",
				 text);
	options->fix = form;
	return 0;
}

static int take_pick(struct options *options, const char *text, struct error *error)
{
	unsigned long count = strtoul(text, NULL, 10);

	if (options->pick)
		return error_set(error, EINVAL, "--pick is given twice");
	if (text[strspn(text, "0123456789")] || !count || count > GPU_MAX)
		return error_set(error, EINVAL,
				 "--pick takes a number of GPUs, from 1 to %d, not '%s'", GPU_MAX,
				 text);
	options->pick = count;
	return 0;
}

static int take_assumption(struct assumptions *assumed, const char *item, struct error *error)
{
	static const struct {
		const char *word;
		struct assumptions means;
	} words[] = {
		{ "fix", { .fix = true } },
		{ "guests", { .guests = TRI_YES } },
		{ "no-guests", { .guests = TRI_NO } },
		{ "iommu=off", { .iommu = IOMMU_OFF } },
		{ "iommu=pt", { .iommu = IOMMU_IDENTITY } },
		{ "iommu=on", { .iommu = IOMMU_TRANSLATING } },
	};

	for_each(each, words, ARRAY_SIZE(words)) {
		struct assumptions means = each->means;

		if (!streq(item, each->word))
			continue;
		if ((means.guests && assumed->guests && means.guests != assumed->guests) ||
		    (means.iommu && assumed->iommu && means.iommu != assumed->iommu))
			return error_set(error, EINVAL,
					 "--assume: '%s' contradicts an earlier word", item);
		assumed->fix |= means.fix;
		assumed->guests |= means.guests;
		assumed->iommu |= means.iommu;
		return 0;
	}
	return error_set(
		error, EINVAL,
		"--assume takes fix, guests, no-guests, iommu=off, iommu=pt and iommu=on, joined by commas, not '%s'",
		item);
}

static int take_assumptions(struct options *options, char *list, struct error *error)
{
	int status = 0;

	while (list && !status) {
		const char *item = strsep(&list, ",");

		status = take_assumption(&options->assumed, item + strspn(item, " "), error);
	}
	return status;
}

static int take_operand(struct options *options, struct pool *pool, const char *text,
			struct error *error)
{
	if (options->explain[0] && !options->explain[1])
		options->explain[1] = text;
	else if (options->compare.count)
		*pool_push(pool, options->compare.item, options->compare.count) = text;
	else
		return error_set(error, EINVAL,
				 "unexpected '%s'; give each file to diagnose its own --from",
				 text);
	return 0;
}

static int take(struct options *options, struct pool *pool, enum key key, struct error *error)
{
	const char **texts[KEY_VERSION + 1] = {
		[KEY_HOST] = &options->host,
		[KEY_GPUS] = &options->gpus,
		[KEY_FLOWS] = &options->flows,
		[KEY_SAVE] = &options->save,
		[KEY_EXPECT] = &options->expect,
		[KEY_HTML] = &options->html,
		[KEY_PROMETHEUS] = &options->prometheus,
		[KEY_EXPLAIN] = options->explain,
		[KEY_REQUIRE] = &options->require,
	};
	struct paths *paths = key == KEY_FROM ? &options->from : &options->compare;

	if (key == KEY_OPERAND)
		return take_operand(options, pool, optarg, error);
	if (key == KEY_TIMEOUT)
		return take_seconds(&options->timeout, key, optarg, error);
	if (key == KEY_DURATION)
		return take_seconds(&options->duration, key, optarg, error);
	if (key == KEY_FIX)
		return take_form(options, optarg, error);
	if (key == KEY_PICK)
		return take_pick(options, optarg, error);
	if (key == KEY_ASSUME)
		return take_assumptions(options, pool_printf(pool, "%s", optarg), error);
	if (key == KEY_FROM || key == KEY_COMPARE)
		*pool_push(pool, paths->item, paths->count) = optarg;
	if (!texts[key])
		return 0;
	if (*texts[key])
		return error_set(error, EINVAL, "--%s is given twice", name_of(key));
	*texts[key] = optarg;
	return 0;
}

static int check_together(unsigned int given, struct error *error)
{
	for (int key = KEY_PASSIVE; key <= KEY_VERSION; key++)
		if (given & BIT(key) && given & excludes[key])
			return error_set(error, EINVAL, "--%s does not go with --%s", name_of(key),
					 name_of(__builtin_ctz(given & excludes[key])));
	return 0;
}

static bool same_file(const char *a, const char *b)
{
	struct stat one, other;

	if (!a || !b)
		return false;
	if (stat(a, &one) < 0 || stat(b, &other) < 0)
		return streq(a, b);
	return S_ISREG(one.st_mode) && one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

static int check_outputs(const struct options *options, struct error *error)
{
	const char *outputs[] = { options->save, options->html, options->prometheus };

	for_each(output, outputs, ARRAY_SIZE(outputs)) {
		bool clashes = same_file(*output, options->expect);

		if (streq(*output, "-"))
			return error_set(error, EINVAL,
					 "'-' is no file to write; --json prints the report");
		for_each(input, options->from.item, options->from.count)
			clashes |= same_file(*output, *input);
		for_each(input, options->compare.item, options->compare.count)
			clashes |= same_file(*output, *input);
		for_each(earlier, outputs, output - outputs)
			clashes |= same_file(*output, *earlier);
		if (clashes)
			return error_set(
				error, EINVAL,
				"%s is named twice, and writing it would lose what it holds",
				*output);
	}
	return 0;
}

int options_parse(struct options *options, struct pool *pool, int argc, char **argv,
		  struct error *error)
{
	unsigned int given = 0;
	int key, status = 0;

	*options = (struct options){ .timeout = TIMEOUT_DEFAULT };
	/* "-" keeps operands in place, and ":" leaves the messages to us. */
	while (!status && (key = getopt_long(argc, argv, "-:h", table, NULL)) != -1) {
		/* Within a cluster of letters, optind has not moved on. */
		if (key == '?' && optopt > ' ' && optopt <= '~' && optopt != 'h')
			return error_set(error, EINVAL,
					 "unknown option '-%c'; see gpupeer-diagnose --help",
					 optopt);
		if (key == '?' || key == ':')
			return error_set(error, EINVAL, "%s '%s'; see gpupeer-diagnose --help",
					 key == ':' ? "a value must follow" : "unknown option",
					 argv[optind - 1]);
		key = key == 'h' ? KEY_HELP : key;
		given |= BIT(key);
		status = take(options, pool, key, error);
	}
	while (!status && optind < argc)
		status = take_operand(options, pool, argv[optind++], error);

	options->depth = given & BIT(KEY_PASSIVE) ? DEPTH_PASSIVE :
			 given & BIT(KEY_FULL)	  ? DEPTH_FULL :
						    DEPTH_DEFAULT;
	options->force = given & BIT(KEY_FORCE);
	options->load = given & BIT(KEY_LOAD);
	options->json = given & BIT(KEY_JSON);
	options->brief = given & BIT(KEY_BRIEF);
	options->help = given & BIT(KEY_HELP);
	options->version = given & BIT(KEY_VERSION);
	if (status || options->help || options->version)
		return status;
	if (options->host && !options->from.count)
		return error_set(
			error, EINVAL,
			"--host chooses among the hosts in the files of --from, and there is none");
	if (options->explain[0] && !options->explain[1])
		return error_set(error, EINVAL, "--explain takes two GPUs, as in --explain 0 1");
	status = take_requirements(options, pool, error);
	if (status)
		return status;
	return check_together(given, error) ?: check_outputs(options, error);
}
