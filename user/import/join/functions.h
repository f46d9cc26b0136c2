/* SPDX-License-Identifier: MIT */
/* Joins what several inputs say of each PCI function, and remembers who said it. */
#pragma once

#include "import/reader.h"

/* The facts that cannot differ between two captures of one machine. */
enum claim {
	CLAIM_VENDOR,
	CLAIM_DEVICE,
	CLAIM_CLASS,
	CLAIM_NAME,
	CLAIM_BUSES,
	CLAIM_NUMA,
	CLAIM_ACS,
	CLAIM_WIDTH,
	CLAIM_PAYLOAD,
	CLAIM_COUNT
};

/* What is known of an address besides the facts of its function. */
struct origin {
	uint64_t key;
	struct function *fn;
	struct place place; /* of its first mention */
	struct place claims[CLAIM_COUNT];
	bool listed;		  /* lspci gave its registers */
	bool verbose;		  /* lspci would have printed its NUMA node, if it had one */
	bool grouped;		  /* it has an IOMMU group */
	struct opt group;	  /* its number */
	struct place group_place; /* where lspci gave that, or showed that there is none */
	enum iommu_mode domain;	  /* by the group's `type` file */
	struct place domain_place;
};

/* Made if it is new. */
struct origin *functions_origin(struct import *import, struct address address);

/* The same for an IOMMU group. */
struct origin *functions_group(struct import *import, uint32_t number);

/* The bridge that leads to a bus, or NULL. */
const struct function *functions_bridge_to(struct import *import, uint32_t domain, uint8_t bus);

/* Adds the facts of @seen to the snapshot; fails if they contradict earlier ones. */
int functions_join(struct import *import, const struct function *seen, struct place place);

/*
 * Takes lspci's word on the IOMMU group at @address, which if it is not known is that it has none.
 */
int functions_join_group(struct import *import, struct address address, struct opt group,
			 struct place place);

/* Sets what follows from all inputs together: classes in a tree, root buses, the one NUMA node. */
void functions_infer(struct import *import);

void functions_release(struct import *import);
