/* SPDX-License-Identifier: MIT */
/*
 * Tells hosts apart. A line is written by a party: the host that it names itself, or else its
 * prefix, or else nobody in particular. Which parties are one machine is known only at the end, so
 * the first reading joins them by a guess, and hosts_settle() says whether that held.
 */
#pragma once

#include "import/input/prefix.h"
#include "import/reader.h"

#define PARTY_MAX 16384

struct machine {
	struct snapshot snap;
	struct import import;
	struct error error;
	int status;	     /* negative once an input has been refused */
	bool understood;     /* some line of it was */
	struct party *owner; /* who it is named after; NULL until that is settled */
	const char *files;   /* their names, for a message */
	const char *last_file;
	size_t weight;		    /* the memory that its facts take */
	struct stream *file_stream; /* the states of the readers of whole files */
};

struct party {
	const char *name;
	size_t length;
	uint32_t hash;
	enum label_kind kind;
	bool is_certain; /* a guessed label may be none, and counts only if a reader took its lines
			  */
	bool is_named_inside, spoke;
	struct party *inner; /* the host that the lines behind this label name */
	struct party *outer; /* the label of a host that the lines of this one stand behind */
	bool has_many_inner, has_many_outer;
	struct party *owner; /* whose machine it is; NULL if it is left out */
	struct machine *machine;
};

struct hosts {
	struct pool pool;
	struct party nobody;
	struct party **parties;
	size_t party_count;
	void *by_name; /* a tsearch() tree of them */
	struct machine **machines;
	size_t machine_count;
	bool is_settled;
	bool misguessed;
	size_t inner_count;   /* of the hosts that lines have named themselves */
	bool has_split_label; /* a label's own lines went to another machine than its host's */
	bool has_started_over;
	size_t surveyed; /* bytes since the guess was seen to be wrong */
};

/* Made if it is new; NULL past PARTY_MAX. A host is the same with and without its domain. */
struct party *hosts_party(struct hosts *hosts, const char *name, size_t length,
			  enum label_kind kind);

/* Who wrote a line that has @label and names the host @inner. Either may be NULL. */
struct party *hosts_writer(struct hosts *hosts, struct party *label, struct party *inner);

/* Where the lines of @party go; NULL if they are left out. */
struct machine *hosts_machine(struct hosts *hosts, struct party *party);

/*
 * Takes the @length of each line. A wrong guess is seen early in a long log, and is cheap to mend.
 */
bool hosts_must_start_over(struct hosts *hosts, size_t length);

/* Forgets what was read, and keeps what is known of the parties for a better guess. */
void hosts_start_over(struct hosts *hosts);

/*
 * After the first reading. @wanted is NULL, or the hosts to read as one machine, joined by commas.
 * Returns 0, 1 if the inputs must be read again, or a negative errno.
 */
int hosts_settle(struct hosts *hosts, const char *wanted, struct error *error);

/* "node1", "task 3", or words for nobody. */
const char *hosts_name(struct hosts *hosts, const struct party *party);

void hosts_release(struct hosts *hosts);
