/* SPDX-License-Identifier: MIT */
/* Holds our declarations against NVIDIA's at compile time. */
#pragma once

#define SAME(ours, theirs) _Static_assert((long)(ours) == (long)(theirs), #ours)

#define SAME_MEMBER(our_type, ours, their_type, theirs)               \
	SAME(sizeof(our_type), sizeof(their_type));                   \
	SAME(offsetof(our_type, ours), offsetof(their_type, theirs)); \
	SAME(sizeof(((our_type *)0)->ours), sizeof(((their_type *)0)->theirs))

/* An enum with no negative value is compatible with unsigned int. */
#define SAME_CALL(name, ...)                                                                      \
	_Static_assert(__builtin_types_compatible_p(__typeof__(name), unsigned int(__VA_ARGS__)), \
		       #name);
