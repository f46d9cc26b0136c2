/* SPDX-License-Identifier: MIT */
/* The parent's hold on its worker: starts it, gives it orders with a deadline, and ends it. */
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "model/snapshot.h"
#include "probe/mailbox.h"

enum reply {
	REPLY_DONE,
	REPLY_FAILED,  /* the driver returned an error: see mailbox.error */
	REPLY_CRASHED, /* or the system would not start a worker */
	REPLY_HUNG,
	REPLY_INTERRUPTED,
};

struct probe {
	struct session *session;
	struct mailbox *mailbox;
	double timeout_seconds;
	pid_t worker; /* 0 if none is running */
	int socket, signals;
	sigset_t old_mask;
	char trouble[320]; /* what happened, after any reply but REPLY_DONE */
};

/* Ends the program if there is no memory or no descriptor to be had. */
struct probe *supervisor_new(struct session *session, double timeout_seconds);

/* Starts a worker if none is running. After any reply but REPLY_DONE, that worker is gone. */
enum reply supervisor_order(struct probe *probe, enum order order);

/* Ends the worker, if one is running, so that the next order starts another. */
void supervisor_dismiss(struct probe *probe);

void supervisor_free(struct probe *probe);
